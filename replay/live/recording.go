package live

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/internal/deliver"
)

// maxRecords bounds a conversation that is held in memory.
const maxRecords = 500_000

// Recording is one recorded connection, ready to be played from either end.
type Recording struct {
	game    *handshake.Game
	records []*replay.Record
	bunches []*deliver.Bunch
}

// Load reads connection number conn from source. With 0 it takes the first
// in which the server says anything or, failing that, the first.
func Load(source replay.Source, g *handshake.Game, conn int) (*Recording, error) {
	r := &Recording{game: g}
	other := func(rec *replay.Record) bool { return rec.Conn != conn }
	for {
		rec, err := source.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if conn == 0 && rec.From == capture.Server && rec.HasBunch() {
			conn = rec.Conn
			r.records = slices.DeleteFunc(r.records, other)
		}
		if !rec.Duplicate && (conn == 0 || rec.Conn == conn) {
			r.records = append(r.records, rec.Clone())
		}
		if len(r.records) > maxRecords {
			return nil, fmt.Errorf("the connection has more than %d packets; cut the capture first", maxRecords)
		}
	}
	if len(r.records) == 0 {
		return nil, fmt.Errorf("the capture has no connection %d", max(conn, 1))
	}
	conn = r.records[0].Conn
	r.records = slices.DeleteFunc(r.records, other)
	for _, rec := range r.records {
		if rec.From == capture.Unknown || rec.Cut {
			return nil, fmt.Errorf("packet %d is cut short, or nothing says who sent it (give --port, or mark hex lines with C>S and S>C)", rec.N)
		}
	}
	for in := deliver.NewReader(&recordList{r.records}, g); ; {
		b, err := in.Next()
		if errors.Is(err, io.EOF) {
			return r, nil
		} else if err != nil {
			return nil, err
		}
		if err := link.Check(b.Bunch, replay.Layout(g, b.From)); err != nil {
			return nil, fmt.Errorf("packet %d: %w", b.N, err)
		}
		r.bunches = append(r.bunches, b)
	}
}

// Bunches returns how many bunches one end delivered in the recording.
func (r *Recording) Bunches(from capture.Sender) int {
	n := 0
	for _, b := range r.bunches {
		if b.From == from {
			n++
		}
	}
	return n
}

type recordList struct{ records []*replay.Record }

func (l *recordList) Next() (*replay.Record, error) {
	if len(l.records) == 0 {
		return nil, io.EOF
	}
	rec := l.records[0]
	l.records = l.records[1:]
	return rec, nil
}

// serverSide returns the server's records, after a bare open that says that
// its sequences start at 1.
func serverSide(records []*replay.Record) *recordList {
	open := replay.Item{Item: bunch.Item{Bunch: bunch.Bunch{Open: true, Reliable: true, Seq: 1, Type: bunch.Control}}}
	list := []*replay.Record{{Conn: 1, From: capture.Client, Items: []replay.Item{open}}}
	for _, rec := range records {
		if rec.From == capture.Server {
			same := *rec
			same.Conn = 1
			list = append(list, &same)
		}
	}
	return &recordList{list}
}
