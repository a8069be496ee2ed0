package live

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// maxRecords bounds a conversation that is held in memory.
const maxRecords = 500_000

// Recording is one recorded connection, ready to be played from either end.
type Recording struct {
	game    *handshake.Game
	records []*record.Record
	bunches []*delivered
	demo    bool
}

// delivered is a bunch that its receiver was handed.
type delivered struct {
	bunch.Bunch
	replay.Origin
}

// Load reads connection number conn from source. With 0 it takes the first
// in which the server says anything or, failing that, the first.
func Load(source record.Source, g *handshake.Game, conn int) (*Recording, error) {
	r := &Recording{game: g}
	other := func(rec *record.Record) bool { return rec.Conn != conn }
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
	if err := r.deliver(); err != nil {
		return nil, err
	}
	return r, r.addHandshake()
}

// deliver works out the bunches that each end sent, without their resends.
func (r *Recording) deliver() error {
	var fault error
	err := replay.Deliver(&recordList{r.records}, r.game, func(d *replay.Delivery) {
		if d.Kind != replay.Bunch {
			return
		}
		if err := link.Check(d.Item.Bunch, replay.Layout(r.game, d.From)); err != nil && fault == nil {
			fault = fmt.Errorf("packet %d: %w", d.N, err)
		}
		r.bunches = append(r.bunches, &delivered{d.Item.Clone().Bunch, d.Origin})
	})
	return cmp.Or(err, fault)
}

// stopped reports whether the recording ends with the server closing a client that
// had joined and said nothing of leaving, as when the server is stopped.
func (r *Recording) stopped() bool {
	i := slices.IndexFunc(r.bunches, func(b *delivered) bool { return b.ClosesConnection() })
	return i >= 0 && r.bunches[i].From == capture.Server && r.bunches[i].Bits == 0 && r.records[len(r.records)-1].Stage == control.StageJoin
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

type recordList struct{ records []*record.Record }

func (l *recordList) Next() (*record.Record, error) {
	if len(l.records) == 0 {
		return nil, io.EOF
	}
	rec := l.records[0]
	l.records = l.records[1:]
	return rec, nil
}

// serverSide returns the server's records, after a bare open that says that
// its sequences start at 1.
func serverSide(records []*record.Record, withClose bool) *recordList {
	open := record.Item{Item: bunch.Item{Bunch: bunch.Bunch{Open: true, Reliable: true, Seq: 1, Type: bunch.Control}}}
	list := []*record.Record{{Conn: 1, From: capture.Client, Items: []record.Item{open}}}
	for _, rec := range records {
		if rec.From == capture.Server {
			same := *rec
			same.Conn, same.Replaces = 1, 0
			if !withClose {
				same.Items = slices.DeleteFunc(slices.Clone(same.Items), func(it record.Item) bool { return it.ClosesConnection() })
			}
			list = append(list, &same)
		}
	}
	return &recordList{list}
}
