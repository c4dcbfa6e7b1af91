// Package table presents a file of any supported format as a stream of equally wide records, whose
// cells mean the same in every format. It finds out how the file is written, and leaves what the
// columns are for to its caller.
package table
