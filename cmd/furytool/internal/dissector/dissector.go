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

// Write writes the plug-in for g, whose server listens on port.
func Write(w io.Writer, g *handshake.Game, port int) error {
	return plugin.Execute(w, struct {
		*handshake.Game
		Port int
	}{g, port})
}
