package scrub

import (
	"testing"

	"github.com/furytool/furytool/bitstream"
)

func TestATextIsFoundAtEveryShiftInEverySpelling(t *testing.T) {
	s := newSearcher[string]()
	s.addText("Jür", "short")
	s.addText("Jürgen", "long")
	for spelling, want := range map[string]string{
		"J\xdcRGEN": "long", "jürgen": "long", "J\x00\xfc\x00r\x00g\x00e\x00N\x00": "long", "J\xfcr": "short",
	} {
		for shift := range 16 {
			var w bitstream.Writer
			w.Bits("", 1<<shift-1, shift)
			w.Data("", []byte(spelling+"\xff\xff\xff"), 8*len(spelling)+24)
			found, _ := s.find(nil, bits{w.Bytes(), w.Len()})
			if len(found) != 1 || found[0].value != want || found[0].start != shift || found[0].end != shift+8*len(spelling) {
				t.Errorf("%q at bit %d: %+v", spelling, shift, found)
			}
		}
	}
}

func TestAMatchThatIsCutShortIsPending(t *testing.T) {
	s := newSearcher[string]()
	s.addText("hunter22", "password")
	found, pending := s.find(nil, bits{[]byte("....hunte"), 72})
	if found != nil || pending != 32 {
		t.Errorf("%+v, pending from bit %d", found, pending)
	}
}
