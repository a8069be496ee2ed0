package diff

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/internal/keys"
	"github.com/furytool/furytool/replay/record"
)

// identical is the quick test that spares nearly every pair the field-by-field one.
func (c *comparison) identical(w, g packet) bool {
	if w.conn != g.conn || w.From != g.From || w.ID != g.ID || w.Error != nil || g.Error != nil ||
		len(w.Items) != len(g.Items) || !bytes.Equal(w.Prefix, g.Prefix) {
		return false
	}
	for i := range w.Items {
		if !c.sameItem(&w.Items[i], &g.Items[i]) {
			return false
		}
	}
	return true
}

func (c *comparison) sameItem(a, b *record.Item) bool {
	if a.IsAck != b.IsAck || a.Ack != b.Ack || a.Open != b.Open || a.Close != b.Close || a.Reliable != b.Reliable ||
		a.BareControl != b.BareControl || a.Channel != b.Channel || a.Seq != b.Seq || a.Type != b.Type || a.Extra != b.Extra ||
		a.Bits != b.Bits || !bytes.Equal(a.Data, b.Data) || !slices.EqualFunc(a.Messages, b.Messages, sameMessage) {
		return false
	}
	if !a.HasActor() {
		return true
	}
	c.wantJSON, c.gotJSON = a.AppendActor(c.wantJSON[:0]), b.AppendActor(c.gotJSON[:0])
	return bytes.Equal(c.wantJSON, c.gotJSON)
}

// spelt is an item with its actor as records spell it.
type spelt struct {
	*record.Item
	Actor *actor.Payload
}

func (c *comparison) spell(it *record.Item) spelt {
	p, err := it.Actor()
	if err != nil && !keys.IsUnknown(err) && c.err == nil {
		c.err = &storedError{c.at, err}
	}
	return spelt{it, p}
}

// storedError is a fault in a stored actor, which shows only once it has to be read.
type storedError struct {
	packet int
	cause  error
}

func (e *storedError) Error() string { return fmt.Sprintf("packet %d: `actor`: %v", e.packet, e.cause) }

func sameMessage(a, b control.Message) bool {
	return a.Name == b.Name && a.Text == b.Text && slices.Equal(a.Fields, b.Fields)
}

// packetView and bunchView hold what is on the wire, under the record's key names.
type packetView struct {
	Conn                  int
	From, Prefix, ID, Ack string
	Bunches               int
	Order, Error, Raw     string
}

type bunchView struct {
	Control, Open, Close, Reliable bool
	Channel                        int
	Seq, Type, Extra               string
}

func viewOfPacket(p packet) (v packetView, bunches []*record.Item) {
	v = packetView{Conn: p.conn, From: p.From.String(), Prefix: hex.EncodeToString(p.Prefix)}
	if p.ID >= 0 {
		v.ID = strconv.Itoa(p.ID)
	}
	var acks, order []string
	for i := range p.Items {
		if it := &p.Items[i]; it.IsAck {
			acks, order = append(acks, ackText(it)), append(order, "ack")
		} else {
			bunches, order = append(bunches, it), append(order, "bunch")
		}
	}
	v.Ack, v.Order, v.Bunches = strings.Join(acks, ","), strings.Join(order, ","), len(bunches)
	if p.Error != nil {
		v.Error = "at bit " + strconv.Itoa(p.Error.Bit)
		v.Raw = hex.EncodeToString(p.Raw)
	}
	return v, bunches
}

func ackText(it *record.Item) string {
	if it.Extra != 0 {
		return fmt.Sprintf("%d (extra %d)", it.Ack, it.Extra)
	}
	return strconv.Itoa(it.Ack)
}

func viewOfBunch(it *record.Item) bunchView {
	v := bunchView{Control: it.BareControl, Open: it.Open, Close: it.Close, Reliable: it.Reliable, Channel: it.Channel}
	if it.Reliable {
		v.Seq = strconv.Itoa(it.Seq)
	}
	if it.HasType() {
		v.Type = it.Type.String()
	}
	if it.Extra != 0 {
		v.Extra = strconv.Itoa(int(it.Extra))
	}
	return v
}

// reporter collects the unequal fields of two views. go-cmp's own text is unstable by design.
type reporter struct {
	path   gocmp.Path
	fields []Field
}

func (r *reporter) PushStep(s gocmp.PathStep) { r.path = append(r.path, s) }
func (r *reporter) PopStep()                  { r.path = r.path[:len(r.path)-1] }

func (r *reporter) Report(result gocmp.Result) {
	if step, ok := r.path.Last().(gocmp.StructField); ok && !result.Equal() {
		want, got := step.Values()
		r.fields = append(r.fields, Field{Name: strings.ToLower(step.Name()), Want: cmp.Or(fmt.Sprint(want), absent), Got: cmp.Or(fmt.Sprint(got), absent)})
	}
}

func viewFields[V packetView | bunchView](c *comparison, want, got V) []Field {
	if want == got {
		return nil
	}
	var r reporter
	gocmp.Equal(want, got, gocmp.Reporter(&r))
	return slices.DeleteFunc(r.fields, func(f Field) bool { return c.ignores(f.Name) })
}

func (c *comparison) packetFields(w, g packet) []Field {
	wantView, wantBunches := viewOfPacket(w)
	gotView, gotBunches := viewOfPacket(g)
	if len(w.Items) != len(g.Items) || len(wantBunches) != len(gotBunches) || c.ignores("ack") {
		gotView.Order = wantView.Order // the other fields say it better
	}
	if (w.Error == nil) != (g.Error == nil) {
		gotView.Raw = wantView.Raw
	}
	fields := viewFields(c, wantView, gotView)
	for i := range fields {
		// The field where a decode stopped is prose and not compared, but it is what a person needs.
		if f := &fields[i]; f.Name == "error" && g.Error != nil {
			f.Got += " (" + g.Error.Field + ": " + g.Error.Message + ")"
		}
	}
	for i := range min(len(wantBunches), len(gotBunches)) {
		a, b := wantBunches[i], gotBunches[i]
		for _, f := range append(viewFields(c, viewOfBunch(a), viewOfBunch(b)), c.payloadFields(a, b, w.From)...) {
			f.Bunch = i + 1
			fields = append(fields, f)
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return fields
}

// payloadFields compares two payloads, and their meaning wherever want has it.
func (c *comparison) payloadFields(wantItem, gotItem *record.Item, from capture.Sender) []Field {
	if c.sameItem(wantItem, gotItem) {
		return nil
	}
	for _, it := range [...]*record.Item{gotItem, wantItem} {
		if it.Body != nil {
			c.codec = it.Body.Codec
		}
	}
	want, got := c.spell(wantItem), c.spell(gotItem)
	fields, excused := c.valueFields(want, got)
	// If an ignored value is why the bits differ, then the bits are excused too.
	if excused && len(fields) == 0 && len(want.Messages) == len(got.Messages) && updates(want) == updates(got) && unread(want) == unread(got) {
		return nil
	}
	var wire []Field
	if want.Bits != got.Bits && !c.ignores("bits") {
		wire = append(wire, Field{Name: "bits", Want: strconv.Itoa(want.Bits), Got: strconv.Itoa(got.Bits)})
	}
	if !bytes.Equal(want.Data, got.Data) && !c.ignores("data") {
		f := Field{Name: "data", Want: cmp.Or(hex.EncodeToString(want.Data), absent), Got: cmp.Or(hex.EncodeToString(got.Data), absent)}
		if c.wanted() {
			f.Slips = findSlips(want.Payload(), got.Payload(), c.spans(want, from))
		}
		wire = append(wire, f)
	}
	return append(wire, fields...)
}

func updates(it spelt) int {
	if it.Actor == nil {
		return 0
	}
	return len(it.Actor.Fields)
}

// unread returns the bits of a payload that were not understood, as hex.
func unread(it spelt) string {
	return hex.EncodeToString(it.Tail(it.UnreadBits))
}

// valueFields compares messages and actors. It also reports whether a field
// that was named to be ignored differs.
func (c *comparison) valueFields(want, got spelt) (fields []Field, excused bool) {
	const maxShown = 8
	ended := false
	sameBits := want.Bits == got.Bits && bytes.Equal(want.Data, got.Data)
	for _, m := range keys.Mismatches(keys.Leaves(want.Messages, want.Actor), keys.Leaves(got.Messages, got.Actor)) {
		if m.IsPath() && !sameBits {
			continue // the number that differs says it
		}
		root, rest, _ := strings.Cut(strings.Replace(m.Path, "[", ".", 1), ".")
		f := Field{Name: m.Path, Want: m.Value.Text, Got: m.Got.Text}
		if root == "actor" && want.Actor.Class != "" {
			f.Class, f.Channel = want.Actor.Class, want.Channel
			f.Field = fieldAt(want.Actor, m.Path)
		}
		if m.Got.Kind == literal.None {
			f.Got = absent
			if got.Actor != nil && got.Actor.Unknown {
				f.Got += fmt.Sprintf(": decoding stopped at unknown handle %d", got.Actor.UnknownHandle)
			}
		}
		isText := root == "messages" && m.Key == "text" && !strings.Contains(rest, ".fields.")
		switch {
		case c.ignores(root):
		case c.ignores(m.Key), isText && len(c.Ignore) > 0 && c.masked(f.Want) == c.masked(f.Got):
			excused = true
		case len(fields) < maxShown && (m.Got.Kind != literal.None || !ended):
			// Once got has ended, all that follows is absent too.
			fields, ended = append(fields, f), ended || m.Got.Kind == literal.None
		}
	}
	return fields, excused
}

var fieldPath = regexp.MustCompile(`^actor\.fields\[(\d+)\]\.(?:value|args)?(.*)$`)

// fieldAt returns what people call a part of an actor, such as Hit.Damage or Ammo[2].
func fieldAt(p *actor.Payload, path string) string {
	match := fieldPath.FindStringSubmatch(path)
	if match == nil {
		return strings.TrimPrefix(path, "actor.")
	}
	i, _ := strconv.Atoi(match[1]) // the path was made from p
	name, rest := p.Fields[i].Name, match[2]
	if p.Fields[i].Index != actor.None {
		name += fmt.Sprintf("[%d]", p.Fields[i].Index)
	}
	if rest != "" && rest[0] != '.' && rest[0] != '[' {
		return name + "'s " + rest
	}
	return name + rest
}

// masked returns a line without the values of its ignored keys.
func (c *comparison) masked(line string) string {
	for _, f := range control.Parse(line).Fields {
		if c.ignores(f.Name) {
			line = strings.NewReplacer(" "+f.Name+`="`+f.Value+`"`, " "+f.Name+"=", " "+f.Name+"="+f.Value, " "+f.Name+"=").Replace(line)
		}
	}
	return line
}
