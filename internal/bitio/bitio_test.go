package bitio

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryCodeReadsBack(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		anySize := func() uint32 { return uint32(uint64(rng.Uint32()|rng.Uint32()) >> rng.IntN(33)) }
		var w Writer
		var checks []func(*Reader)
		for range 100 {
			v, k := anySize(), uint(rng.IntN(32))
			switch rng.IntN(6) {
			case 0:
				n := uint(rng.IntN(57))
				bits := rng.Uint64() & (1<<n - 1)
				w.Put(bits, n)
				checks = append(checks, func(r *Reader) { require.Equal(t, bits, r.Get(n)) })
			case 1:
				w.Golomb(v, k)
				checks = append(checks, func(r *Reader) { require.Equal(t, v, r.Golomb(k)) })
			case 2:
				values := []uint32{v, anySize(), 0, anySize() >> 20, math.MaxUint32, anySize()}[:2*rng.IntN(4)]
				orders := []uint8{uint8(k), uint8(rng.IntN(32))}
				// Write the rows apart, and copy them over.
				var rows Writer
				var ranges []Row
				for i := 0; i < len(values); i += 2 {
					buf, start := rows.Open(18)
					rows.Close(start.Golomb(buf, values[i], uint(orders[0])).Golomb(buf, values[i+1], uint(orders[1])))
					ranges = append(ranges, rows.Row(uint32(start.BitLen()), uint32(rows.BitLen())))
				}
				if len(values) > 0 && rng.IntN(2) == 0 {
					w.AppendBits(&rows)
				} else {
					w.Copy(&rows, ranges, []uint32{0, 1, 2}[:len(ranges)])
				}
				checks = append(checks, func(r *Reader) {
					got := make([]uint32, len(values))
					r.Golombs(got, orders)
					require.Equal(t, values, got)
				})
			case 3:
				w.Write(Sized(v))
				checks = append(checks, func(r *Reader) {
					got, length := Unsized(r.Peek())
					require.Equal(t, v, got)
					r.Skip(length)
				})
			case 4:
				text := "sightline"[:rng.IntN(10)]
				w.Text(text)
				checks = append(checks, func(r *Reader) { require.Equal(t, text, r.Text()) })
			case 5:
				w.Align()
				checks = append(checks, (*Reader).Align)
			}
		}
		var r Reader
		r.Reset(w.Bytes())
		for _, check := range checks {
			check(&r)
		}
		require.False(t, r.Failed())
		require.Less(t, r.BitsLeft(), 8)
	}
}

func TestGolombLengths(t *testing.T) {
	for _, c := range []struct {
		v    uint32
		k    uint
		bits int
	}{{0, 0, 1}, {1, 0, 3}, {2, 0, 3}, {3, 0, 5}, {7, 3, 4}, {8, 3, 6}, {math.MaxUint32, 0, 65}} {
		var w Writer
		w.Golomb(c.v, c.k)
		assert.Equal(t, c.bits, w.BitLen(), "%d in order %d", c.v, c.k)
	}
}

func TestShortInputFails(t *testing.T) {
	for name, read := range map[string]func(*Reader){
		"bits":    func(r *Reader) { r.Get(9) },
		"golomb":  func(r *Reader) { r.Golomb(3) },
		"golombs": func(r *Reader) { r.Golombs(make([]uint32, 100), []uint8{3}) },
		"count":   func(r *Reader) { r.Count(0) },
		"bytes":   func(r *Reader) { r.Bytes(2) },
	} {
		var r Reader
		r.Reset([]byte{0b1000})
		read(&r)
		assert.True(t, r.Failed(), name)
		assert.Zero(t, r.Get(32), name)
	}
}
