package words

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
)

// A listing of a large capture spends a fifth of its time in strconv and
// encoding/hex. These give the same text, eight characters at a time.

const (
	eachByte   = 0x0101010101010101
	nineDigits = 100_000_000
)

// AppendInt appends n in decimal. It may use eight bytes of b's spare capacity as scratch.
func AppendInt(b []byte, n int) []byte {
	if uint(n) >= nineDigits {
		return appendWide(b, n)
	}
	digits := eightDigits(uint32(n))
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	b = binary.LittleEndian.AppendUint64(b, (digits+'0'*eachByte)>>(8*zeros&63))
	return b[:len(b)-zeros]
}

// appendWide appends a number that is negative or has more than eight digits.
func appendWide(b []byte, n int) []byte {
	switch {
	case n > 0:
		b = AppendInt(b, n/nineDigits)
		return binary.LittleEndian.AppendUint64(b, eightDigits(uint32(n%nineDigits))+'0'*eachByte)
	case -n > 0:
		return AppendInt(append(b, '-'), -n)
	}
	return strconv.AppendInt(b, int64(n), 10)
}

// eightDigits returns a digit of n in each byte, the first in the lowest. Each
// step splits all parts in two at once, and divides by multiplying.
func eightDigits(n uint32) uint64 {
	fours := uint64(n/10_000) | uint64(n%10_000)<<32
	hundreds := fours * 10486 >> 20 & 0x7f_0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (twos-10*tens)<<8
}

// AppendHex appends data in lower-case hex.
func AppendHex(b, data []byte) []byte {
	const digits = "0123456789abcdef"
	b = slices.Grow(b, 2*len(data))
	for ; len(data) >= 4; data = data[4:] {
		spread := uint64(binary.LittleEndian.Uint32(data))
		spread = (spread | spread<<16) & 0x0000ffff_0000ffff
		spread = (spread | spread<<8) & 0x00ff_00ff_00ff_00ff
		nibbles := (spread>>4 | spread<<8) & (0x0f * eachByte)
		letters := (nibbles + 6*eachByte) >> 4 & eachByte
		b = binary.LittleEndian.AppendUint64(b, nibbles+'0'*eachByte+letters*('a'-'0'-10))
	}
	for _, c := range data {
		b = append(b, digits[c>>4], digits[c&0x0f])
	}
	return b
}

// AppendBits appends the low n bits of value as 0s and 1s, in reading order: the lowest first.
func AppendBits(b []byte, value uint64, n int) []byte {
	for i := range n {
		b = append(b, '0'+byte(value>>i&1))
	}
	return b
}

var needsEscape = func() (table [256]byte) {
	for c := range table {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			table[c] = 1
		}
	}
	return table
}()

// IsPlain reports whether s is printable ASCII with no quote or backslash, which neither JSON nor a terminal needs escaped.
func IsPlain[T string | []byte](s T) bool {
	var odd byte
	for ; len(s) >= 4; s = s[4:] {
		odd |= needsEscape[s[0]] | needsEscape[s[1]] | needsEscape[s[2]] | needsEscape[s[3]]
	}
	for i := range len(s) {
		odd |= needsEscape[s[i]]
	}
	return odd == 0
}
