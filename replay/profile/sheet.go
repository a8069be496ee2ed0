package profile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/furytool/furytool/bunch/actor"
)

// sheetColumns are the headings that a sheet of fields may have. Others are ignored.
var sheetColumns = []string{"name", "type", "handle", "width", "values", "count", "args"}

// readSheet reads a class's fields from CSV or TSV. The delimiter is whichever
// yields a heading row; rows above that are titles.
func readSheet(path string, data []byte) ([]actor.Field, error) {
	for _, comma := range ",\t;|" {
		r := csv.NewReader(bytes.NewReader(data))
		r.Comma = comma
		r.FieldsPerRecord = -1
		r.LazyQuotes = true
		r.TrimLeadingSpace = comma != '\t'
		const maxTitles = 20
		for range maxTitles {
			row, err := r.Read()
			if err != nil {
				break
			}
			for i := range row {
				row[i] = strings.ToLower(cleanCell(row[i]))
			}
			if slices.Contains(row, "name") && slices.Contains(row, "type") {
				r.LazyQuotes = false
				return readRows(path, r, row)
			}
		}
	}
	return nil, fmt.Errorf("%s: no heading row has both name and type; the headings are %s", path, strings.Join(sheetColumns, ", "))
}

func cleanCell(s string) string {
	return strings.TrimFunc(s, func(c rune) bool { return unicode.IsSpace(c) || c == '\u200b' || c == '\ufeff' })
}

func readRows(path string, r *csv.Reader, headings []string) ([]actor.Field, error) {
	for _, name := range sheetColumns {
		if i := slices.Index(headings, name); i >= 0 && slices.Contains(headings[i+1:], name) {
			return nil, fmt.Errorf("%s: two columns are headed %s", path, name)
		}
	}
	var fields []actor.Field
	lines := map[string]int{}
	for {
		row, err := r.Read()
		if errors.Is(err, io.EOF) {
			return fields, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		cell := func(name string) string {
			if i := slices.Index(headings, name); i >= 0 && i < len(row) {
				return cleanCell(row[i])
			}
			return ""
		}
		isHeading := strings.EqualFold(cell("name"), "name") && strings.EqualFold(cell("type"), "type")
		if isHeading || cleanCell(strings.Join(row, "")) == "" || strings.HasPrefix(row[0], "#") {
			continue
		}
		line, _ := r.FieldPos(0)
		f, err := sheetField(cell)
		if first, twice := lines[strings.ToLower(f.Name)]; err == nil && twice && f.Type != actor.Unknown {
			err = fmt.Errorf("%q is on line %d too", f.Name, first)
		}
		if err == nil && cleanCell(strings.Join(row[min(len(row), len(headings)):], "")) != "" {
			err = errors.New("the row has more cells than there are headings; put a cell that holds the delimiter in quotes")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: line %d: %w", path, line, err)
		}
		fields, lines[strings.ToLower(f.Name)] = append(fields, f), line
		if len(fields) > maxFields {
			return nil, fmt.Errorf("%s: line %d: more than %d fields", path, line, maxFields)
		}
	}
}

var (
	// 1,000 and 1.000 are left out, since each may be one or a thousand.
	sheetNumber = regexp.MustCompile(`^(\d{1,9}([.,]0{1,2})?|\d([.,]\d+)?[Ee]\+?0?\d)$`)
	sheetArg    = regexp.MustCompile(`^(\w+):(\w+)(?:\((\d{1,5})\))?$`)
)

func splitCell(s string) []string {
	return strings.FieldsFunc(s, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(",;|", c) })
}

func sheetField(cell func(string) string) (actor.Field, error) {
	f := actor.Field{Handle: actor.None, Name: cell("name"), Type: actor.Type(strings.ToLower(cell("type"))), Values: splitCell(cell("values"))}
	for i, into := range []*int{&f.Handle, &f.Width, &f.Count} {
		column := []string{"handle", "width", "count"}[i]
		if text := cell(column); sheetNumber.MatchString(text) {
			n, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64) // the pattern vouches for it
			*into = int(n)
			if float64(*into) != n {
				return f, fmt.Errorf("%s: %q is not a whole number", column, text)
			}
		} else if cell(column) != "" {
			return f, fmt.Errorf("%s: %q is not a whole number", column, cell(column))
		}
	}
	for _, arg := range splitCell(cell("args")) {
		m := sheetArg.FindStringSubmatch(arg)
		if m == nil {
			return f, fmt.Errorf("args: %q is not Name:type or Name:type(width)", arg)
		}
		width, _ := strconv.Atoi("0" + m[3])
		member := actor.FieldOf(actor.Type(strings.ToLower(m[2])))
		member.Name, member.Width = m[1], width
		f.Members = append(f.Members, member)
	}
	if f.IsQuad() && f.Members == nil {
		f.Members = actor.FieldOf(f.Type).Members
	}
	switch {
	case f.Type == "" && f.Members != nil:
		f.Type = actor.Call
	case f.Type == "":
		// Such a row may be a footer or a note, and counting it would shift every handle.
		return f, fmt.Errorf("%q has no type; write unknown if it is a field, or start the row with # if it is not", f.Name)
	case f.Name != "" && (f.Type == "unknown" || f.Type == "?"):
		return actor.Field{Handle: f.Handle, Name: f.Name, Type: actor.Unknown}, nil
	}
	return f, f.Validate()
}
