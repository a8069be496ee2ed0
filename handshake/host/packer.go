package host

import (
	"slices"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
)

// headerBits is about what a bunch takes beyond its payload.
const headerBits = 32

// packer builds one bunch for one client.
type packer struct {
	payload, field bitstream.Writer
	carries        []version
	refers         []*replica

	change actor.Change // in the client's channels and numbers
	found  []*replica   // that it refers to
	plain  bool         // it refers to no actor
}

// encoding is a property's common value as it was last written, if that refers to no actor.
// It serves every client that has the same numbers and dialect.
type encoding struct {
	class *actor.Class // nil if there is none
	codec actor.Codec
	bits  bitstream.Writer
}

func (p *packer) start() {
	p.payload = bitstream.NewWriter(p.payload.Bytes()[:0])
	p.refers = p.refers[:0]
	// Flights keep what they carry, so one allocation is cut up among many.
	const versionsAtOnce = 128
	p.carries = p.carries[len(p.carries):]
	if cap(p.carries) == 0 {
		p.carries = make([]version, 0, versionsAtOnce)
	}
}

func (v *view) appender(r *replica, w *bitstream.Writer) actor.Appender {
	codec := v.session.Wire().Actors()
	return actor.Appender{Codec: codec, Writer: w, Layout: v.session.Layout(), Class: codec.Local(r.Class)}
}

// prepare puts a change in the client's terms, and reports whether the actors that it
// refers to are open. among lists those that a call may refer to; for a property it is nil.
func (v *view) prepare(f *actor.Field, index int, value *actor.Value, among *[]*replica) bool {
	p := &v.packer
	p.change.Field, p.change.Index = f, index
	p.change.Value.Set(value)
	p.found = p.found[:0]
	p.plain = true
	ready := true
	p.change.Value.References(func(ref *actor.Value) {
		if ref.Kind() == actor.IsObject {
			*ref = translate(ref, v.host.Codec(), v.session.Wire().Actors())
			return
		}
		p.plain = false
		target := v.replicaOf(ref)
		if among != nil {
			target = namedBy(ref, *among)
		}
		switch {
		case target == nil || target.dropped || target.close != nil:
			*ref = Ref(nil)
		case target.isOpen():
			*ref = actor.ReferenceTo(target.channel, target.Number)
			p.found = append(p.found, target)
		default:
			ready = false
		}
	})
	return ready
}

func namedBy(ref *actor.Value, among []*replica) *replica {
	i := slices.IndexFunc(among, func(r *replica) bool { return r.isTarget(ref) })
	if i < 0 {
		return nil
	}
	return among[i]
}

// encode writes the prepared change on its own, and reports whether this client can be sent it.
func (v *view) encode(r *replica) bool {
	p := &v.packer
	p.field = bitstream.NewWriter(p.field.Bytes()[:0])
	a := v.appender(r, &p.field)
	err := a.Class.Adopt(&p.change)
	if err == nil {
		err = a.Append(&p.change)
	}
	if err == nil {
		err = link.Check(bunch.Bunch{Bits: p.field.Len(), Data: p.field.Bytes()}, a.Layout)
	}
	if err != nil {
		v.remark("%s of a %s cannot be sent to this client: %v", p.change.Field.Name, r.Class.Name, err)
	}
	return err == nil
}

// add appends an encoded change to the payload, if it fits.
func (v *view) add(change *bitstream.Writer) bool {
	p := &v.packer
	if p.payload.Len()+change.Len() > v.maxPayload {
		return false
	}
	p.payload.Data("", change.Bytes(), change.Len())
	p.refers = append(p.refers, p.found...)
	return true
}

// property encodes a slot for this client. It is not ready while it refers to an actor
// that has yet to be opened, and its bits are nil if it can never be sent.
func (v *view) property(r *replica, i int) (bits *bitstream.Writer, ready bool) {
	p, s := &v.packer, &r.slots[i]
	shared, codec := &s.shared, v.session.Wire().Actors()
	common := r.own(i) == nil
	switch {
	case s.field == nil:
		return nil, true
	case common && shared.class == r.Class && shared.codec == *codec:
		p.found = p.found[:0]
		return &shared.bits, true
	}
	ready = v.prepare(s.field, s.index, r.value(i), nil)
	if !ready || !v.encode(r) {
		return nil, ready
	}
	if common && p.plain {
		*shared = encoding{r.Class, *codec, bitstream.NewWriter(shared.bits.Bytes()[:0])}
		shared.bits.Data("", p.field.Bytes(), p.field.Len())
	}
	return &p.field, true
}

// packProperties adds the unsent properties that are ready, and reports whether one did not fit.
func (v *view) packProperties(r *replica) (full bool) {
	r.unsent = slices.DeleteFunc(r.unsent, func(i int) bool {
		p := &r.props[i]
		bits, ready := v.property(r, i)
		switch {
		case !ready:
			return false
		case bits == nil:
			p.acked = p.changed // so that no call waits for it
		case !v.add(bits):
			full = true
			return false
		default:
			p.sent, p.sentAt = p.changed, v.host.uptime
			v.packer.carries = append(v.packer.carries, version{i, p.changed})
		}
		p.unsent = false
		return true
	})
	return full
}

// send queues the packer's payload on r's channel, and follows it if anything depends on its ack.
func (v *view) send(r *replica, b bunch.Bunch) *link.Receipt {
	p := &v.packer
	b.Channel, b.Type = r.channel, bunch.Actor
	b.Bits, b.Data = p.payload.Len(), p.payload.Bytes()
	v.room -= headerBits + b.Bits
	receipt, err := v.session.Queue(b)
	if err != nil {
		v.session.Abort("the client does not keep up with the world")
		v.room = 0
		return new(link.Receipt)
	}
	f := flight{replica: r, receipt: receipt, carries: p.carries}
	if b.Reliable {
		f.pinned = append(slices.Clone(p.refers), r)
	}
	for _, pinned := range f.pinned {
		pinned.pins++
	}
	if b.Reliable || len(f.carries) > 0 {
		v.flights = append(v.flights, f)
	}
	return receipt
}

func (v *view) sendOpen(r *replica) {
	v.packer.start()
	archetype := actor.ObjectOf(r.Archetype)
	archetype = translate(&archetype, v.host.Codec(), v.session.Wire().Actors())
	header := r.header(int(archetype.Int()), r.pose("Location", &r.Location), r.pose("Rotation", &r.Rotation))
	if a := v.appender(r, &v.packer.payload); archetype.Kind() != actor.IsObject || a.Open(header) != nil {
		v.remark("a %s cannot be opened on this client, whose packages lack it", r.Class.Name)
		r.dropped = true
		v.freed = append(v.freed, r.channel)
		return
	}
	v.packProperties(r)
	v.byChannel[r.channel] = r
	r.open = v.send(r, bunch.Bunch{Open: true, Reliable: true})
}

func (v *view) sendProperties(r *replica) {
	for full := true; full && v.room > 0; {
		v.packer.start()
		full = v.packProperties(r)
		if len(v.packer.carries) == 0 {
			return
		}
		v.send(r, bunch.Bunch{})
	}
}

func (v *view) sendCall(o *order, reliable bool) {
	r, f := o.replica, o.call.Field
	if !reliable {
		v.sendProperties(r) // so that those that were set first tend to come first
	}
	// A reload may have replaced the class since the call was made.
	f = r.Class.Named(f.Name)
	v.packer.start()
	packed := f != nil && v.prepare(f, actor.None, &o.call.Value, &o.names) && v.encode(r) && v.add(&v.packer.field)
	if packed {
		v.send(r, bunch.Bunch{Reliable: reliable})
	}
}

func (v *view) sendClose(r *replica) {
	v.packer.start()
	r.close = v.send(r, bunch.Bunch{Close: true, Reliable: true})
}
