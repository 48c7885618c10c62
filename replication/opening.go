package replication

import (
	"bytes"

	"github.com/sightline-engine/sightline/internal/bitio"
)

// opening is the start of a packet, kept for the next player who is sent the same: the header, and the sections of the
// parts that it shares. In a game where everyone sees everything, that is nearly all of every packet.
type opening struct {
	tick uint32
	// What it was written from. The baselines' parts stay as they are for the rest of the tick.
	base, older            uint32
	parts, inBase, inOlder []part
	tuning                 []byte

	out bitio.Writer
	// echoAt is where the header's echo starts, in bits. It is the one part that differs.
	echoAt   int
	sections []openingSection
	measured []scale
}

type openingSection struct {
	cost     int32
	measured []scale
}

// writeOpening starts a packet that holds a whole frame, and returns how many of its parts that took care of.
func (l *Link) writeOpening(e *Encoder, f *frame) int {
	n := 1
	for n < len(f.parts) && f.parts[n].shared {
		n++
	}
	o, start := &e.openings[(f.tick-l.base.tick)%uint32(len(e.openings))], e.out.BitLen()
	if o.tick != f.tick || len(o.sections) != n || !o.suits(l, f) {
		l.makeOpening(e, o, f, n)
		return n
	}
	e.out.AppendBits(&o.out)
	e.out.Overwrite(start+o.echoAt, uint8(l.sequence))
	for i := range o.sections {
		section, lane := &o.sections[i], f.parts[i].lane
		if l.lanes[lane].cost = section.cost; len(section.measured) > 0 {
			l.tune(l.state.schema.Lanes[lane], section.measured)
		}
	}
	return n
}

// suits goes by which lists the frames point to, not by what those hold.
func (o *opening) suits(l *Link, f *frame) bool {
	if o.base != l.base.tick || o.older != l.older.tickOrZero() || !bytes.HasPrefix(l.tuning, o.tuning) {
		return false
	}
	last := o.parts[len(o.parts)-1].lane
	return startsWith(f.parts, o.parts, last) && startsWith(l.base.parts, o.inBase, last) && (l.older == nil || startsWith(l.older.parts, o.inOlder, last))
}

// startsWith reports whether the parts up to a lane are the very ones in start.
func startsWith(parts, start []part, last int16) bool {
	if len(parts) < len(start) || len(parts) > len(start) && parts[len(start)].lane <= last {
		return false
	}
	for i := range start {
		if parts[i].list != start[i].list || parts[i].lane != start[i].lane {
			return false
		}
	}
	return true
}

// upTo returns the parts of a frame, which may be nil, as far as a lane.
func (f *frame) upTo(last int16) []part {
	if f == nil {
		return nil
	}
	n := len(f.parts)
	for n > 0 && f.parts[n-1].lane > last {
		n--
	}
	return f.parts[:n]
}

func (l *Link) makeOpening(e *Encoder, o *opening, f *frame, n int) {
	last := f.parts[n-1].lane
	o.tick, o.base, o.older = f.tick, l.base.tick, l.older.tickOrZero()
	o.parts, o.inBase, o.inOlder = append(o.parts[:0], f.parts[:n]...), l.base.upTo(last), l.older.upTo(last)
	o.tuning = append(o.tuning[:0], l.tuning[:l.state.schema.Lanes[last].tuningEnd()]...)
	o.sections, o.measured = o.sections[:0], o.measured[:0]
	start, previous := e.out.BitLen(), int16(-1)
	out := l.writeHeader(e, f)
	o.echoAt = e.out.BitLen() + int(out.Len) - echoBits - 1 - start
	for i := range f.parts[:n] {
		p, first := &f.parts[i], len(o.measured)
		o.measured = append(o.measured, l.writeSection(e, out.Then(laneStep(previous, p.lane)), p, int(p.count))...)
		o.sections = append(o.sections, openingSection{l.lanes[p.lane].cost, o.measured[first:]})
		out, previous = bitio.Code{}, p.lane
	}
	o.out.SetTo(&e.out, start>>3)
}
