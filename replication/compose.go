package replication

import (
	"github.com/sightline-engine/sightline/internal/bitio"
	"github.com/sightline-engine/sightline/internal/bitset"
)

const (
	noSlot = MaxEntities + 64
	// headerAllowance covers a packet's header and those of its sections, in bytes, when sizes are estimated.
	headerAllowance = 24
	// packetRoom is the cost of the entities that fit in a packet. packetAim is what one is cut to hold, with slack that
	// makes it rare to have to cut again.
	packetRoom = costPerByte * (MaxPacket - headerAllowance/2)
	packetAim  = packetRoom * 15 / 16
)

// Compose adds the current tick's packets for this link to e. Call it on ticks that send, after Observe and the calls.
func (l *Link) Compose(e *Encoder) {
	s := l.state
	e.gather.Grow(len(l.words))
	l.resolve(e)
	if !l.notes.isEmpty() {
		l.notes.expire(l.streams[callStream].acked, s)
	}
	if s.largeCount+len(l.large.order) > 0 {
		l.streamLargeValues(e)
	}
	if l.wantedChunk >= 0 {
		l.writeSchemaChunk(e)
	}

	f := l.newFrame(s.tick)
	l.plan(e, f)
	e.sections.input.base, e.sections.input.older = l.base.tickOrZero(), l.older.tickOrZero()

	budget := l.congestion.window
	if s.tick-l.heardAt > s.length {
		budget = l.congestion.floor // nobody may be listening
	}
	room, waiting := budget, l.streams[callStream].waiting()+l.streams[valueStream].waiting()
	if waiting > 0 {
		room -= min(waiting+2*pieceHeader, budget/2)
	}
	first, start := e.Len(), e.out.Len()
	if l.writeEntities(e, f, room); waiting > 0 {
		l.writeStreams(e, f, first, budget, budget-room)
	}

	flags := &e.out.Bytes()[e.start(e.Len()-1)]
	if *flags |= flagLast; l.ownDeferred {
		*flags |= flagOwnDeferred
	}
	if e.out.Len()-start > MaxPacket {
		e.fragment(first, f.tick)
	}
	f.bytes = e.out.Len() - start
	l.sent(e, f)
}

// writeEntities writes a frame's entities into as many packets as they need, after cutting it down to room bytes.
func (l *Link) writeEntities(e *Encoder, f *frame, room int) {
	first, start := e.Len(), e.out.Len()
	allowance := costPerByte * max(room-headerAllowance*(1+int(uint(room)/MaxPacket)), room>>1)
	for paced := l.isJoining(f); ; paced = false {
		entities, expected := MaxEntities, l.estimate(f)
		if expected > allowance || paced {
			entities = l.ration(e, f, allowance)
			expected = l.estimate(f)
		}
		if e.usage != nil {
			clear(e.attemptedUsage)
		}
		l.writePackets(e, f, expected)
		size := e.out.Len() - start
		if size <= room && len(f.ends) <= maxFramePackets || entities <= 2 || expected == 0 {
			return
		}
		// Writing has corrected the estimates. Aim a little lower too, so that this ends.
		allowance = min(allowance, l.estimate(f)*min(room, size)/size) * 15 / 16
		e.truncate(first)
	}
}

func (l *Link) writePackets(e *Encoder, f *frame, expected int) {
	f.ends, f.pieces = f.ends[:0], f.pieces[:0]
	for lo := uint32(0); lo != noSlot; {
		hi, only := uint32(noSlot), false
		for aim := packetAim; ; {
			if expected > packetRoom {
				hi, only = l.cut(f, lo, aim)
			}
			start := e.out.Len()
			if e.usage != nil {
				copy(e.usageBefore, e.attemptedUsage)
			}
			l.writePacket(e, f, lo, hi)
			size := e.out.Len() - start
			if size <= MaxPacket || only {
				break
			}
			e.out.Truncate(start)
			copy(e.attemptedUsage, e.usageBefore)
			if expected > packetRoom {
				aim = aim * 7 / 8
			}
			expected = packetRoom + 1
		}
		e.endPacket()
		f.ends, lo = append(f.ends, hi), hi
	}
}

// cut returns where a packet that starts at slot lo should end to hold a cost of about aim, and whether it then holds one
// entity at most. It cuts between words where it can, so that players who see the same get the same sections.
func (l *Link) cut(f *frame, lo uint32, aim int) (hi uint32, only bool) {
	// Look a short way ahead at a time, so that cutting a frame takes time in proportion to it.
	const stretch = 64
	spent := 0
	for from := lo; int(from>>6) < len(l.words); from = from&^63 + 64*stretch {
		var costs [stretch]int32
		l.eachCost(f, from, from&^63+64*stretch, func(s bitset.Span, cost int32) { costs[s.Word-from>>6] += popCount(s.Mask) * cost })
		for i, cost := range costs {
			if spent+int(cost) <= aim {
				spent += int(cost)
				continue
			}
			word := from&^63 + 64*uint32(i)
			if spent > aim/2 {
				return word, false
			}
			return l.cutWord(f, max(lo, word), aim-spent, spent == 0)
		}
	}
	return noSlot, false
}

func (l *Link) cutWord(f *frame, lo uint32, aim int, empty bool) (hi uint32, only bool) {
	var costs [64]int32
	l.eachCost(f, lo, lo&^63+64, func(s bitset.Span, cost int32) {
		for slot := range s.All() {
			costs[slot&63] += cost
		}
	})
	taken := 0
	for i, cost := range costs {
		if cost == 0 {
			continue
		}
		if aim -= int(cost); aim < 0 && (taken > 0 || !empty) {
			return lo&^63 + uint32(i), empty && taken == 1
		}
		taken++
	}
	return lo&^63 + 64, empty && taken == 1
}

// writeHeader returns the last bits of the header, unwritten, with room for a lane's step after them.
func (l *Link) writeHeader(e *Encoder, f *frame) bitio.Code {
	w, s := &e.out, l.state
	out := fixed(packetState, kindBits+2)
	if !l.heard {
		w.Put(packetWelcome|protocolVersion<<8, 16)
		w.Put(s.schema.Hash&(1<<32-1), 32)
		w.Put(s.schema.Hash>>32, 32)
		w.Put(uint64(l.player)|uint64(s.session.TickRate)<<8|uint64(s.session.SendEvery)<<16|uint64(s.session.Seed)<<24, 56)
		out.Len = 0
	}
	if l.base == nil {
		out = out.Then(fixed(0, 1)).Then(fixed(f.tick, 32))
	} else if out = out.Then(fixed(f.tick&0xffff<<1|1, 17)).Then(bitio.Golomb(f.tick-l.base.tick-1, 2)); l.older == nil {
		out = out.Then(fixed(0, 1))
	} else {
		out = out.Then(fixed(1, 1)).Then(bitio.Golomb(l.base.tick-l.older.tick-1, 0))
	}
	w.Write(out)
	out = bitio.Golomb(uint32(len(f.ends)), 0).Then(fixed(uint32(uint8(l.sequence)), echoBits))
	if l.requestsToAcknowledge {
		w.Write(out.Then(fixed(uint32(l.requests.received)&(1<<offsetBits-1)<<1|1, offsetBits+1)))
		return bitio.Code{}
	}
	return out.Then(fixed(0, 1))
}

func (l *Link) writePacket(e *Encoder, f *frame, lo, hi uint32) {
	var out bitio.Code
	done, previous, whole := 0, int16(-1), lo == 0 && hi == noSlot
	if whole && len(f.parts) > 0 && f.parts[0].shared && l.heard && !l.requestsToAcknowledge && e.usage == nil {
		done = l.writeOpening(e, f)
		previous = f.parts[done-1].lane
	} else {
		out = l.writeHeader(e, f)
	}
	for i := done; i < len(f.parts); i++ {
		p, total := &f.parts[i], int(f.parts[i].count)
		if !whole {
			clipped := e.clip(p, lo, hi)
			if p = &clipped; p.count == 0 {
				continue
			}
		}
		l.writeSection(e, out.Then(laneStep(previous, p.lane)), p, total)
		out, previous = bitio.Code{}, p.lane
	}
	out = out.Then(bitio.Golomb(0, 1))
	records := &f.records
	if !whole {
		clipped := e.clip(records, lo, hi)
		records = &clipped
	}
	if records.count == 0 {
		e.out.Write(out.Then(noSlots))
		return
	}
	e.out.Write(out)
	l.writeRecords(e, records, int(f.records.count))
}

func laneStep(from, to int16) bitio.Code { return bitio.Golomb(uint32(to-from), 1) }

// clip returns what a part has from slot lo up to hi.
func (e *Encoder) clip(p *part, lo, hi uint32) part {
	clipped := *p
	if clipped.list = p.list.Words(lo, hi); (lo|hi)&63 != 0 {
		clipped.list = e.passing.keep(clipped.list.Clip(e.passing.room(clipped.list.Len()), lo, hi))
	}
	clipped.count = int32(clipped.list.Count())
	return clipped
}

// writeStreams fills the rest of the budget, or at least reserved bytes, with pieces of the streams.
func (l *Link) writeStreams(e *Encoder, f *frame, first, budget, reserved int) {
	const leastPiece = 16
	left := max(budget-(e.out.Len()-e.start(first)), reserved)
	for i := range l.streams {
		stream, share := &l.streams[i], left
		if i == callStream {
			share -= min(l.streams[valueStream].waiting(), left/4)
		}
		for stream.waiting() > 0 && share > pieceHeader {
			before := e.out.Len()
			if space := MaxPacket - (before - e.start(e.Len()-1)); space < pieceHeader+min(leastPiece, stream.waiting()) {
				if len(f.ends) >= maxFramePackets || share < headerAllowance+leastPiece {
					break
				}
				l.writePacket(e, f, noSlot, noSlot)
				e.endPacket()
				f.ends = append(f.ends, noSlot)
			} else {
				extent, bytes := stream.next(min(space, share) - pieceHeader)
				e.out.Put(uint64(i)|uint64(len(bytes))<<1|uint64(extent.start)&(1<<offsetBits-1)<<16, 8*pieceHeader)
				e.out.Append(bytes)
				e.packets[e.Len()-1] = e.out.Len()
				f.pieces = append(f.pieces, piece{extent, uint8(len(f.ends) - 1), uint8(i)})
			}
			share, left = share-(e.out.Len()-before), left-(e.out.Len()-before)
		}
	}
}

// sent files a frame that has been written.
func (l *Link) sent(e *Encoder, f *frame) {
	l.congestion.bytesSent += uint64(f.bytes)
	l.congestion.packetsSent += uint64(len(f.ends))
	if l.requestsToAcknowledge, l.ownDeferred = false, false; l.waited != nil {
		l.served(f, l.state.length)
	}
	f.touched, f.missing = e.lists.pack(l.touched), 1<<len(f.ends)-1
	l.pending = append(l.pending, f)
	e.takeBack(&l.touched)
	if l.state.schema.Predicts {
		for span := range f.records.list.All() {
			if span.Mask &= l.mine(span.Word); span.Mask != 0 {
				l.due = append(l.due, span)
			}
		}
	}
	for i, bits := range e.attemptedUsage {
		e.usage[i] += bits
	}
}
