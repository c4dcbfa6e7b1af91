// Package examples holds the sample files of this folder, for programs that run outside the repository.
package examples

import "embed"

// Files holds iris.csv and the folder sofic.
//
//go:embed iris.csv sofic
var Files embed.FS
