// Package dissector writes a Wireshark Lua plug-in for a profile.
package dissector

import (
	_ "embed"
	"fmt"
	"io"
	"strings"
	"text/template"

	"github.com/furytool/furytool/handshake"
)

//go:embed unreal.lua
var source string

var plugin = template.Must(template.New("").Funcs(template.FuncMap{"lua": quote}).Parse(source))

// quote returns a Lua string that holds s and nothing else, in any Lua version.
func quote(s string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			fmt.Fprintf(&b, `\%03d`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}

// protocolName returns a name for g's plug-in that no other profile's has, for when "unreal" is taken.
func protocolName(g *handshake.Game) string {
	return "unreal_" + strings.Map(func(c rune) rune {
		if c >= 'a' && c <= 'z' || c >= '0' && c <= '9' {
			return c
		}
		return '_'
	}, strings.ToLower(g.Name))
}

// Write writes the plug-in for g, whose server listens on ports.
func Write(w io.Writer, g *handshake.Game, ports []int) error {
	return plugin.Execute(w, struct {
		*handshake.Game
		Ports    []int
		Protocol string
	}{g, ports, protocolName(g)})
}
