// Package table presents a file of any supported format as a stream of
// equally wide records of text. It finds out how the file is written, and
// leaves what the columns mean to its caller.
package table
