package words_test

import (
	"encoding/hex"
	"flag"
	"math"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/furytool/furytool/replay/words"
)

// The seed is fixed, unless -rapid.seed gives another.
func init() { _ = flag.Set("rapid.seed", "1") }

func TestAppendIntAgreesWithStrconv(t *testing.T) {
	numbers := []int{math.MinInt, math.MaxInt}
	for n := range 20_000 {
		numbers = append(numbers, n, -n, n*10_001)
	}
	for power := 10; power <= math.MaxInt/10; power *= 10 {
		numbers = append(numbers, power-1, power, power+1, -power)
	}
	for _, n := range numbers {
		if got := string(words.AppendInt([]byte("n="), n)); got != "n="+strconv.Itoa(n) {
			t.Fatalf("%d gave %q", n, got)
		}
	}
}

func TestAppendHexAgreesWithEncodingHex(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOf(rapid.Byte()).Draw(t, "data")
		if got := string(words.AppendHex([]byte("0x"), data)); got != "0x"+hex.EncodeToString(data) {
			t.Fatalf("%x gave %q", data, got)
		}
	})
}

func TestPlainTextIsWhatGoWouldNotEscape(t *testing.T) {
	for c := range 256 {
		for at := range 7 {
			text := []byte("1234567")
			text[at] = byte(c)
			if want := strconv.QuoteToASCII(string(text)) == `"`+string(text)+`"`; words.IsPlain(text) != want {
				t.Fatalf("IsPlain(%q) is not %v", text, want)
			}
		}
	}
}
