package report

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay/words"
)

var (
	//go:embed page
	files embed.FS
	html  = template.Must(template.ParseFS(files, "page/page.html"))
	// These run as one script, in this order.
	scripts = strings.Fields("data address rows canvas overview packets fields lives values timeline map plot start")
)

// Write writes the page. Call it once, at the end.
func (p *Page) Write(w io.Writer) error {
	p.checker.Finish()
	if len(p.packets) == 0 {
		return errors.New("no packet is selected, so no page is written")
	}
	for i := 0; i < len(p.packets) && !p.restarts; i++ {
		p.packets[i].Link = p.packets[i].Number
	}
	slices.SortStableFunc(p.findings.Listed, func(a, b finding) int { return a.Packet - b.Packet })
	style, err := files.ReadFile("page/page.css")
	if err != nil {
		return err
	}
	err = html.Execute(w, struct {
		Title, Summary, Scope string
		Style                 template.CSS
	}{render.Escape(p.title), p.summary(), p.scope(), template.CSS(style)})
	out := &writer{w, err}
	p.writeData(out)
	out.print("<script>\n")
	for _, name := range scripts {
		source, err := files.ReadFile("page/" + name + ".js")
		if err != nil {
			return err
		}
		out.print(string(source))
	}
	out.print("</script>\n</body>\n</html>\n")
	return out.err
}

// writeData writes what the scripts read, an element at a time. JSON's encoder escapes all that could end the script element.
func (p *Page) writeData(w *writer) {
	actors := p.actors.finish()
	w.print(`<script id="data" type="application/json">{"traffic":`)
	encode(w, measure(p.packets))
	w.print(`,"findings":`)
	encode(w, p.findings)
	encodeList(w, "conns", slices.SortedFunc(maps.Values(p.conns), func(a, b *conn) int { return a.Number - b.Number }))
	encodeList(w, "packets", p.packets)
	encodeList(w, "actors", actors)
	encodeList(w, "shapes", p.shapes.list)
	for i, text := range p.strings.list {
		p.strings.list[i] = render.Escape(text)
	}
	encodeList(w, "strings", p.strings.list)
	w.print("}</script>\n")
}

// writer keeps its first error.
type writer struct {
	io.Writer
	err error
}

func (w *writer) print(text string) {
	if w.err == nil {
		_, w.err = io.WriteString(w.Writer, text)
	}
}

func encode[T any](w *writer, value T) {
	if w.err == nil {
		var text []byte
		text, w.err = json.Marshal(value)
		w.print(string(text))
	}
}

func encodeList[T any](w *writer, key string, list []T) {
	w.print(`,"` + key + `":[`)
	for i := range list {
		if i > 0 {
			w.print(",")
		}
		encode(w, &list[i])
	}
	w.print("]")
}

func (p *Page) summary() string {
	text := p.tally.String()
	if len(p.packets) < p.read {
		text = fmt.Sprintf("filtered to %d of %s: %s", len(p.packets), words.Count(p.read, "packet"), text)
	}
	if p.cut > 0 {
		text += " · " + words.Count(p.cut, "packet") + " cut by the capture's snap length"
	}
	if p.Damage != nil {
		text += " · the input ends early: " + render.Escape(p.Damage.Error())
	}
	if p.profile.Name == "profile" { // as a file may be called
		return text + " · profile.toml"
	}
	return text + " · profile " + render.Escape(p.profile.Name)
}

// scope says what a filtered page lacks.
func (p *Page) scope() string {
	if len(p.packets) == p.read && !p.withheld {
		return ""
	}
	return "This page holds only what its filters selected. Of the rest it knows which actors exist and their classes, but none of their values, so a value here may not be the newest."
}
