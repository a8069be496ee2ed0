package transfer

import (
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
)

// Progress is how far one download has come.
type Progress struct {
	Number int // counts the connection's downloads from 1
	// Use is the package that was asked for. It has only the id if that was never announced, and not even that if the request was not seen.
	actor.Use
	Got    int64 // bytes, as far as the first that was not seen
	Closed bool  // the server has ended it
	Holed  bool  // some of it was not seen
}

// Whole reports whether all of the file has come.
func (p *Progress) Whole() bool {
	return p.Closed && !p.Holed && p.Got > 0 && (p.Got == p.Size || p.Size == 0 && p.ID != "")
}

// Watcher follows the downloads of one connection from outside. The zero value is ready for use.
type Watcher struct {
	byChannel map[int]*Progress
	count     int
}

// On returns the latest download of a channel, or nil.
func (w *Watcher) On(channel int) *Progress { return w.byChannel[channel] }

// Take takes a file channel's bunch whose turn has come, and returns its download and the bytes that it adds to that.
// uses are the packages that were announced, and missed says that bunches before this one were never seen.
func (w *Watcher) Take(b *bunch.Bunch, from link.Side, uses []actor.Use, missed bool) (*Progress, []byte) {
	p := w.byChannel[b.Channel]
	switch {
	case from == link.Client && b.Open:
		p = w.start(b.Channel)
		p.ID = ID(b)
		p.Use = only(uses, p.Use, func(u actor.Use) bool { return u.ID == p.ID && u.ID != "" })
		return p, nil
	case from == link.Client:
		return p, nil
	case p == nil || p.Closed && b.Bits > 0:
		p = w.start(b.Channel)
	case p.Closed:
		return p, nil
	}
	var added []byte
	if p.Holed = p.Holed || missed || b.Bits%8 != 0; !p.Holed {
		added = b.Data[:b.Bits/8]
		p.Got += int64(len(added))
	}
	if p.Closed = b.Close; p.Closed && p.ID == "" && !p.Holed {
		p.Use = only(uses, p.Use, func(u actor.Use) bool { return u.Size == p.Got && u.Size > 0 })
	}
	return p, added
}

func (w *Watcher) start(channel int) *Progress {
	if w.byChannel == nil {
		w.byChannel = map[int]*Progress{}
	}
	w.count++
	w.byChannel[channel] = &Progress{Number: w.count}
	return w.byChannel[channel]
}

// only returns the one use that fits, and otherwise fallback.
func only(uses []actor.Use, fallback actor.Use, fits func(actor.Use) bool) actor.Use {
	found, n := fallback, 0
	for _, u := range uses {
		if fits(u) && u != found {
			found, n = u, n+1
		}
	}
	if n > 1 {
		return fallback
	}
	return found
}

// Label returns what people call the file: its name as it was announced, or else its id.
func (p *Progress) Label() string {
	for _, name := range [...]string{p.File, p.Name, p.ID} {
		if name != "" {
			return name
		}
	}
	return "an unknown file"
}
