package stats

import (
	"cmp"
	"maps"
	"slices"

	"github.com/furytool/furytool/bunch/transfer"
)

// File is one download.
type File struct {
	Conn     int    `json:"conn"`
	Name     string `json:"name,omitempty"`
	ID       string `json:"id,omitempty"`
	Size     int64  `json:"size,omitempty"` // as it was announced
	Received int64  `json:"received"`
	Whole    bool   `json:"whole"`

	progress *transfer.Progress
}

type fileKey struct{ conn, number int }

// files has the latest progress of each download.
type files map[fileKey]*transfer.Progress

func (f files) add(conn int, p *transfer.Progress) {
	if key := (fileKey{conn, p.Number}); f[key] != nil || len(f) < maxPlayers {
		f[key] = p
	}
}

func (f files) rows() (all []File) {
	for _, key := range slices.SortedFunc(maps.Keys(f), func(a, b fileKey) int { return cmp.Or(a.conn-b.conn, a.number-b.number) }) {
		p := f[key]
		all = append(all, File{key.conn, cmp.Or(p.File, p.Name), p.ID, p.Size, p.Got, p.Whole(), p})
	}
	return all
}
