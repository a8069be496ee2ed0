package detect

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"slices"

	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// How much of a large input is looked at.
const (
	maxRead     = 1_000_000 // datagrams read
	maxFlows    = 4096
	maxKept     = 32 << 20 // bytes
	headSamples = 400      // of a flow, in a row, to judge its counters by
	restSamples = 1200     // drawn evenly from its other datagrams, to narrow its bounds
	gamePort    = 7777
)

// sample is a datagram. Side 0 is the client's, where that is known.
type sample struct {
	data []byte
	side int
}

type flow struct {
	ends        [2]netip.AddrPort
	head, rest  []sample
	count, rank int
}

func (f *flow) String() string {
	if !f.ends[0].IsValid() {
		return ""
	}
	return fmt.Sprintf("%v <-> %v", f.ends[0], f.ends[1])
}

type flowKey struct {
	low, high netip.AddrPort
	stream    int
}

// collect sorts datagrams into flows, the likeliest first. Of each record it
// uses only the bytes, the addresses and a sender that the input itself marks.
func collect(source record.Source, port int) ([]*flow, error) {
	var (
		flows []*flow
		byKey = map[flowKey]*flow{}
		dice  = rand.New(rand.NewPCG(1, 1))
		kept  int
		err   error
	)
	for range maxRead {
		var r *record.Record
		if r, err = source.Next(); err != nil {
			break
		}
		key := flowKey{low: r.Src, high: r.Dst}
		if r.Src.Compare(r.Dst) > 0 {
			key.low, key.high = r.Dst, r.Src
		} else if !r.Src.IsValid() {
			key.stream = r.Conn
		}
		f := byKey[key]
		if r.Cut || r.Duplicate || f == nil && len(flows) == maxFlows {
			continue
		}
		if f == nil {
			// Whoever speaks first is taken for the client, unless it speaks from the server's port.
			f = (&flow{ends: [2]netip.AddrPort{r.Src, r.Dst}})
			if int(r.Src.Port()) == cmp.Or(port, gamePort) {
				f.ends = [2]netip.AddrPort{r.Dst, r.Src}
			}
			byKey[key], flows = f, append(flows, f)
		}
		side := 0
		if r.Src != f.ends[0] || !r.Src.IsValid() && r.From == capture.Server {
			side = 1
		}
		f.count++
		var into *sample
		switch {
		case kept > maxKept:
		case len(f.head) < headSamples:
			f.head = append(f.head, sample{})
			into = &f.head[len(f.head)-1]
		case len(f.rest) < restSamples:
			f.rest = append(f.rest, sample{})
			into = &f.rest[len(f.rest)-1]
		default:
			if i := dice.IntN(f.count - headSamples); i < restSamples {
				into = &f.rest[i]
			}
		}
		if into != nil {
			kept += len(r.Raw) - len(into.data)
			*into = sample{bytes.Clone(r.Raw), side}
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	for _, f := range flows {
		f.rank = f.count
		if f.ends[1].Port() == gamePort {
			f.rank += maxRead
		}
		if f.opens() {
			f.rank += 2 * maxRead
		}
	}
	slices.SortStableFunc(flows, func(a, b *flow) int { return b.rank - a.rank })
	return flows, err
}

// samplesFor returns f's samples, and some of each other flow with the same server.
func samplesFor(f *flow, flows []*flow) []sample {
	const limit = 3 * restSamples
	all, opens := slices.Concat(f.head, f.rest), f.opens()
	for _, other := range flows {
		// A server browser asks on the same port, but opens nothing.
		if other != f && other.ends[1] == f.ends[1] && (other.opens() || !opens && other.count > len(f.head)/4) {
			for _, more := range [][]sample{other.head, other.rest} {
				all = append(all, more[:max(0, min(len(more), headSamples/4, limit-len(all)))]...)
			}
		}
	}
	return all
}
