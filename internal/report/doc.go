// Package report builds one self-contained HTML page: no scripts, nothing
// external, plots as inline SVG, the same bytes for the same calls.
//
// Start a [Page] with [New], add sections in order, and call [Page.Save], which
// returns the first error of any section. Only arguments that disagree in size
// are errors. Values that cannot be drawn (NaN, infinities, zero on a
// logarithmic axis) are left out, and whatever is too large to read is thinned;
// a note under the figure says so. Every string is shown as plain text.
package report
