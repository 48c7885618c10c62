package bitio

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Reader reads what a Writer wrote. No input makes it panic: past the end, or after a code that cannot be, reads give
// zeros and Failed reports it, so a decoder checks once at its end.
type Reader struct {
	buf []byte // the input and eight zeros, so that every read can load a whole word
	pos uint   // in bits; at most end+1, which marks failure
	end uint
}

// Reset starts reading a copy of b.
func (r *Reader) Reset(b []byte) {
	r.buf = append(append(r.buf[:0], b...), 0, 0, 0, 0, 0, 0, 0, 0)
	r.pos, r.end = 0, 8*uint(len(b))
}

// Failed reports whether the input was too short or malformed.
func (r *Reader) Failed() bool { return r.pos > r.end }

// Fail marks the input as malformed.
func (r *Reader) Fail() { r.pos = r.end + 1 }

// BitsLeft returns how many bits are unread.
func (r *Reader) BitsLeft() int { return max(0, int(r.end)-int(r.pos)) }

// Peek returns the next MaxCode bits or more, without reading them.
func (r *Reader) Peek() uint64 { return wordAt(r.buf, r.pos) }

// Skip passes over n bits.
func (r *Reader) Skip(n uint) { r.pos = min(r.pos+n, r.end+1) }

// wordAt returns at least 57 bits. It checks no bounds: see Reader.buf.
func wordAt(buf []byte, pos uint) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(buf)), pos>>3))[:]) >> (pos & 7)
}

// Get reads n bits. n is at most 56.
func (r *Reader) Get(n uint) uint64 {
	v := r.Peek() & (1<<(n&63) - 1)
	r.Skip(n)
	return v
}

// Bit reads one bit.
func (r *Reader) Bit() bool { return r.Get(1) != 0 }

// Golomb reads a value in the exponential Golomb code of order k.
func (r *Reader) Golomb(k uint) uint32 {
	word := r.Peek()
	zeros := uint(bits.TrailingZeros64(word | 1<<63))
	top := zeros + k
	if top > 32 {
		r.Fail()
		return 0
	}
	word >>= (zeros + 1) & 63
	if r.Skip(zeros + 1); zeros+top >= MaxCode {
		word = r.Peek()
	}
	r.Skip(top)
	lead := uint64(1) << (top & 63)
	return uint32(word&(lead-1) + lead - 1<<(k&31))
}

// Golombs reads rows of values, with an order for each column, in one flat loop, because calls are dear in WebAssembly.
func (r *Reader) Golombs(values []uint32, orders []uint8) {
	buf, pos, end, column := r.buf, r.pos, r.end, 0
	for i := range values {
		k := uint(orders[column])
		if column++; column == len(orders) {
			column = 0
		}
		word := wordAt(buf, pos)
		zeros := uint(bits.TrailingZeros64(word))
		top := zeros + k
		n := zeros + 1 + top
		if n > MaxCode || pos+n > end {
			r.pos = pos
			values[i] = r.Golomb(k)
			pos = r.pos
			continue
		}
		lead := uint64(1) << (top & 63)
		values[i] = uint32(word>>((zeros+1)&63)&(lead-1) + lead - 1<<(k&31))
		pos += n
	}
	r.pos = pos
}

// Count reads, in the Golomb code of order k, the number of items that follow. It fails if they cannot fit at one bit
// each, which bounds the work that a short input can ask for.
func (r *Reader) Count(k uint) int {
	n := r.Golomb(k)
	if uint64(n) > uint64(r.BitsLeft()) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Unsized is the reverse of Sized. It returns the value that some bits start with, and the length of its code.
func Unsized(word uint64) (v uint32, length uint) {
	n := uint(word & 31)
	if n == 31 {
		return uint32(word >> 5), 37
	}
	lead := uint32(1) << n >> 1
	return uint32(word>>5)&(max(lead, 1)-1) | lead, 4 + max(n, 1)
}

// Align skips to a whole byte.
func (r *Reader) Align() { r.Get(-r.pos & 7) }

// Bytes aligns and reads n whole bytes, which are valid until the next Reset.
func (r *Reader) Bytes(n int) []byte {
	r.Align()
	if n > r.BitsLeft()/8 {
		r.Fail()
		return nil
	}
	b := r.buf[r.pos>>3:][:n]
	r.pos += 8 * uint(n)
	return b
}

// Rest aligns and reads all that is left, as Bytes does.
func (r *Reader) Rest() []byte { return r.Bytes(r.BitsLeft() / 8) }

// Text reads what Writer.Text wrote.
func (r *Reader) Text() string { return string(r.Bytes(r.Count(3))) }
