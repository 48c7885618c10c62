package replication

import (
	"math/bits"

	"github.com/sightline-engine/sightline/internal/bitio"
)

// noSlots is the code of an empty list.
var noSlots = bitio.Code{Bits: 1, Len: 1}

// putSlots writes a sorted list of slots as gaps, in the Golomb order that suits their mean.
func putSlots(w *bitio.Writer, slots []uint32) {
	if len(slots) == 0 {
		w.Write(noSlots)
		return
	}
	buf, at := w.Open(16 + 6*len(slots))
	at = at.Write(buf, bitio.Golomb(uint32(len(slots)), 0)).Write(buf, bitio.Golomb(slots[0], 8))
	if len(slots) > 1 {
		meanGap := (slots[len(slots)-1] - slots[0]) / uint32(len(slots)-1)
		order := uint(min(bits.Len32(meanGap/3), 15))
		at = putGaps(buf, at.Write(buf, fixed(uint32(order), 4)), slots, order)
	}
	w.Close(at)
}

func putGaps(buf []byte, at bitio.Cursor, slots []uint32, order uint) bitio.Cursor {
	table, short := bitio.TableOf(order)
	for i := 1; i < len(slots); i++ {
		if gap := slots[i] - slots[i-1] - 1; gap < short {
			at = at.Write(buf, table.Code(gap))
		} else {
			at = at.Write(buf, bitio.Golomb(gap, order))
		}
	}
	return at
}

// getSlots appends what putSlots wrote.
func getSlots(r *bitio.Reader, dst []uint32) []uint32 {
	n := r.Count(0)
	if n == 0 {
		return dst
	}
	slot, order := uint64(r.Golomb(8)), uint(0)
	if n > 1 {
		order = uint(r.Get(4))
	}
	for i := 0; slot > 0 && slot <= MaxEntities; slot += uint64(r.Golomb(order)) + 1 {
		if dst, i = append(dst, uint32(slot)), i+1; i == n {
			return dst
		}
	}
	r.Fail()
	return dst
}
