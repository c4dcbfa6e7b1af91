package main

import (
	"runtime/debug"

	"github.com/orient/orient"
)

// version is the release or, for a working copy, what Go knows of its commit.
func version() string {
	info, known := debug.ReadBuildInfo()
	if orient.Release() == orient.Unreleased && known && info.Main.Version != "" {
		return info.Main.Version
	}
	return orient.Release()
}
