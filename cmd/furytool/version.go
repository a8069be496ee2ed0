package main

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// commit is set by the Makefile.
var commit string

// version names the commit that the binary was built from. Without the Makefile,
// Go records it from the checkout, or in the module's pseudo-version.
func version() string {
	id, module := commit, ""
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "vcs.revision" {
				id = cmp.Or(id, s.Value)
			}
		}
		if strings.HasPrefix(info.Main.Version, "v") {
			module = info.Main.Version
		}
	}
	if id == "" && strings.Count(module, "-") >= 2 {
		id = module[strings.LastIndexByte(module, '-')+1:]
	}
	return cmp.Or(module, "devel") + ", commit " + cmp.Or(id, "unknown")
}
