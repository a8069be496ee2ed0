package record

import "github.com/furytool/furytool/bunch"

// parseOrdinary is parse for the record that nearly every line of a large golden holds:
// one with no control message or fault, spelt exactly as [JSONWriter] spells it. Knowing
// which key comes next halves the time. It reports false for anything else, and leaves
// the reading, and the words for what is wrong, to parse.
func (j *JSONReader) parseOrdinary(b []byte, r *Record) bool {
	j.begin(b, r)
	if !j.word(`{"v":1,"n":`) {
		return false
	}
	r.N = j.integer()
	if j.word(`,"frame":`) {
		r.Frame = j.integer()
	}
	if j.word(`,"time":`) {
		r.Time = j.time()
	}
	if j.word(`,"src":`) {
		r.Src = j.address()
	}
	if j.word(`,"dst":`) {
		r.Dst = j.address()
	}
	if j.word(`,"conn":`) {
		r.Conn = j.integer()
	}
	if j.word(`,"from":`) {
		r.From = j.sender()
	}
	if j.word(`,"profile":`) {
		r.Profile = j.profileName()
	}
	if j.word(`,"size":`) {
		r.Size = j.integer()
	}
	if j.word(`,"id":`) {
		r.ID = j.integer()
	}
	if !j.word(`,"items":[`) {
		return false
	}
	for !j.word(`]}`) {
		if len(r.Items) > 0 && !j.word(`,`) || len(r.Items) == maxItems {
			return false
		}
		r.Items = append(r.Items, Item{})
		if !j.ordinaryItem(r, &r.Items[len(r.Items)-1]) {
			return false
		}
	}
	return j.err == nil
}

func (j *JSONReader) ordinaryItem(r *Record, it *Item) bool {
	it.IsAck = j.word(`{"kind":"ack","id":`)
	if it.IsAck {
		it.Ack = j.integer()
		return j.word(`}`)
	}
	if !j.word(`{"kind":"bunch"`) {
		return false
	}
	it.Reliable = j.word(`,"reliable":true`)
	if !j.word(`,"channel":`) {
		return false
	}
	it.Channel = j.integer()
	if it.Reliable {
		if !j.word(`,"seq":`) {
			return false
		}
		it.Seq, it.Type = j.integer(), bunch.Actor
		if !j.word(`,"type":"actor"`) {
			return false
		}
	}
	if !j.word(`,"bits":`) {
		return false
	}
	it.Bits = j.integer()
	if j.word(`,"data":`) {
		it.Data = j.stored(r)
	}
	if j.word(`,"actor":`) {
		it.actorJSON = r.Keep(j.object())
	}
	return j.word(`}`)
}
