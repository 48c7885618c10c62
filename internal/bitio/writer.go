// Package bitio reads and writes streams of bits, least significant first, and the variable-length codes of the wire
// format.
package bitio

import (
	"encoding/binary"
	"slices"
)

// Writer appends bits to a buffer that it owns. The zero value is ready.
type Writer struct {
	buf []byte
	at  Cursor
}

// Cursor is the end of what a Writer holds, for a loop to keep in registers.
type Cursor struct {
	pos     uint   // in bits
	pending uint64 // the bits of the byte that has been begun
}

// Write writes a code of at most MaxCode bits to the buffer from Writer.Open.
func (at Cursor) Write(buf []byte, c Code) Cursor {
	i, begun := at.pos>>3, at.pos&7
	pending := at.pending | c.Bits<<begun
	binary.LittleEndian.PutUint64(buf[i:i+8], pending)
	return Cursor{at.pos + c.Len, pending >> ((begun + c.Len) & 56)}
}

// BitLen returns the number of bits written.
func (at Cursor) BitLen() int { return int(at.pos) }

// Open makes room for n more bytes, and returns what to write them with. Nothing else may write until Close.
func (w *Writer) Open(n int) ([]byte, Cursor) {
	if int(w.at.pos>>3)+n > len(w.buf)-slack { // reserve, spelt out to fit the inliner's budget
		w.grow(n)
	}
	return w.buf, w.at
}

// Close takes in what was written since Open.
func (w *Writer) Close(at Cursor) { w.at = at }

// Truncate drops everything after the first n bytes.
func (w *Writer) Truncate(n int) { w.at = Cursor{pos: 8 * uint(n)} }

// BitLen returns the number of bits written.
func (w *Writer) BitLen() int { return w.at.BitLen() }

// Len returns the number of bytes begun.
func (w *Writer) Len() int { return int((w.at.pos + 7) >> 3) }

// Bytes returns what was written. It is valid until the next write.
func (w *Writer) Bytes() []byte { return w.buf[:w.Len()] }

// slack allows for the whole words that writing stores and Copy loads.
const slack = 16

func (w *Writer) reserve(n int) {
	if int(w.at.pos>>3)+n > len(w.buf)-slack {
		w.grow(n)
	}
}

//go:noinline
func (w *Writer) grow(n int) {
	w.buf = slices.Grow(w.buf, n+64)
	w.buf = w.buf[:cap(w.buf)]
}

// Put writes v, which must fit in n bits. n is at most MaxCode.
func (w *Writer) Put(v uint64, n uint) {
	w.reserve(0)
	w.at = w.at.Write(w.buf, Code{v, n})
}

// Write writes a code of at most MaxCode bits.
func (w *Writer) Write(c Code) { w.Put(c.Bits, c.Len) }

// Bit writes b and returns it.
func (w *Writer) Bit(b bool) bool {
	var v uint64
	if b {
		v = 1
	}
	w.Put(v, 1)
	return b
}

// Golomb writes v in the Golomb code of order k, however long that is.
func (w *Writer) Golomb(v uint32, k uint) {
	w.reserve(8)
	w.at = w.at.Golomb(w.buf, v, k)
}

// Golomb is Writer.Golomb. It takes nine bytes at most.
func (at Cursor) Golomb(buf []byte, v uint32, k uint) Cursor {
	c := Golomb(v, k)
	if c.Len <= MaxCode {
		return at.Write(buf, c)
	}
	zeros := (c.Len - 1 - k) / 2
	return at.Write(buf, Code{1 << zeros, zeros + 1}).Write(buf, Code{(uint64(v) + 1<<k) & (1<<(zeros+k) - 1), zeros + k})
}

// Row returns the run of bits from start up to end, which must have been written and not be empty.
func (w *Writer) Row(start, end uint32) Row {
	n := end - start
	if n > MaxCode {
		return Row(start)<<32 | Row(n)<<8 | longRow
	}
	return w.code(uint(start), uint(n)).Row()
}

// code returns up to MaxCode bits of those written.
func (w *Writer) code(start, n uint) Code {
	return Code{binary.LittleEndian.Uint64(w.buf[start>>3:start>>3+8]) >> (start & 7) & (1<<(n&63) - 1), n}
}

// Copy writes the rows of src that picks names.
func (w *Writer) Copy(src *Writer, rows []Row, picks []uint32) {
	for len(picks) > 0 {
		for picks = w.copyShort(rows, picks); len(picks) > 0 && uint8(rows[picks[0]]) == longRow; picks = picks[1:] {
			row := rows[picks[0]]
			w.copyBits(src, uint(row>>32), uint(uint32(row)>>8))
		}
	}
}

// copyShort returns the picks from the first long row on.
func (w *Writer) copyShort(rows []Row, picks []uint32) []uint32 {
	w.reserve(7 * len(picks))
	picks = w.copyPairs(rows, picks)
	buf, at, i := w.buf, w.at, 0
	for ; i < len(picks) && uint8(rows[picks[i]]) != longRow; i++ {
		at = at.Write(buf, rows[picks[i]].Code())
	}
	w.at = at
	return picks[i:]
}

// copyPairs writes rows two at a time, for as long as two fit one code.
func (w *Writer) copyPairs(rows []Row, picks []uint32) []uint32 {
	buf, at, i := w.buf, w.at, 1
	for ; i < len(picks); i += 2 {
		pair := rows[picks[i-1]].Code().Then(rows[picks[i]].Code())
		if pair.Len > MaxCode {
			break
		}
		at = at.Write(buf, pair)
	}
	w.at = at
	return picks[i-1:]
}

func (w *Writer) copyBits(src *Writer, start, n uint) {
	buf, at := w.Open(int(n >> 3))
	for ; n > MaxCode; start, n = start+MaxCode, n-MaxCode {
		at = at.Write(buf, src.code(start, MaxCode))
	}
	w.Close(at.Write(buf, src.code(start, n)))
}

// AppendBits writes all that src holds, which must be something.
func (w *Writer) AppendBits(src *Writer) {
	if w.at.pos&7 != 0 {
		w.copyBits(src, 0, src.at.pos)
		return
	}
	w.reserve(src.Len())
	copy(w.buf[w.Len():], src.Bytes())
	w.at = Cursor{w.at.pos + src.at.pos, src.at.pending}
}

// SetTo makes w hold what src holds from a byte on.
func (w *Writer) SetTo(src *Writer, from int) {
	w.Truncate(0)
	w.Append(src.Bytes()[from:])
	w.at = Cursor{src.at.pos - 8*uint(from), src.at.pending}
}

// Overwrite replaces the eight bits at a position, all of which must have been written.
func (w *Writer) Overwrite(at int, v uint8) {
	two, shift := w.buf[at>>3:][:2], at&7
	binary.LittleEndian.PutUint16(two, binary.LittleEndian.Uint16(two)&^(0xff<<shift)|uint16(v)<<shift)
	w.at.pending = uint64(w.buf[w.at.pos>>3]) & (1<<(w.at.pos&7) - 1)
}

// Align pads with zeros to a whole byte.
func (w *Writer) Align() { w.Truncate(w.Len()) }

// Append aligns and then writes whole bytes.
func (w *Writer) Append(b []byte) {
	w.reserve(len(b))
	w.Truncate(w.Len() + copy(w.buf[w.Len():], b))
}

// Text writes a length and then, aligned, that many bytes.
func (w *Writer) Text(s string) {
	w.Golomb(uint32(len(s)), 3)
	w.reserve(len(s))
	w.Truncate(w.Len() + copy(w.buf[w.Len():], s))
}
