// Package picture draws a sofic analysis: as a Graphviz file, as a sample
// mosaic in SVG, and as an HTML report. Names are always shown as plain text.
package picture
