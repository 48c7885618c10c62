package replication

// history holds one lane's values for every slot, as they were at each of the last few ticks. Values lie in pages of 64
// slots, and ticks share every page that did not change between them, so a quiet lane costs one copy and no time.
type history[T any] struct {
	stride int
	// data holds all pages. The first is all zeros, and stands for every page not yet written.
	data []T
	// byTick holds each tick's table of page offsets.
	byTick [][]int32
	now    []int32
	index  uint32 // of now in byTick

	// edits are the last tables made. One more than the length of the history outlasts any tick that refers to it.
	edits   []edit
	editing int
	// held counts the newest edits whose replaced pages may not have been freed.
	held   int
	tick   uint32
	open   bool    // whether this tick has made its table
	before []int32 // the table that now was copied from
	free   []int32
}

type edit struct {
	tick  uint32
	table []int32
	// replaced lists the pages that only older tables hold.
	replaced []int32
}

func newHistory[T any](stride int, length uint32) *history[T] {
	return &history[T]{stride: stride, data: make([]T, 64*stride), byTick: make([][]int32, length), edits: make([]edit, length+1)}
}

// advance starts a later tick, with the values of the last.
func (h *history[T]) advance(tick uint32) {
	h.tick, h.index, h.open = tick, tick&uint32(len(h.byTick)-1), false
	h.byTick[h.index] = h.now
}

// release frees the pages that only ticks before the given one hold, so that the history is no longer than anyone needs.
func (h *history[T]) release(needed uint32) {
	for ; h.held > 0; h.held-- {
		e := &h.edits[(h.editing+len(h.edits)+1-h.held)%len(h.edits)]
		if e.tick > needed {
			return
		}
		h.recycle(e)
	}
}

func (h *history[T]) recycle(e *edit) {
	if values, ok := any(&h.data).(*[]string); ok { // a large value should not wait for its page to be used again
		for _, page := range e.replaced {
			clear((*values)[page:][:64])
		}
	}
	h.free, e.replaced = append(roomy(h.free, len(e.replaced), cap(h.data)/(64*h.stride)), e.replaced...), e.replaced[:0]
}

// table returns the page offsets of a tick that advance was given and that is still within the history.
func (h *history[T]) table(tick uint32) []int32 { return h.byTick[tick&uint32(len(h.byTick)-1)] }

func pageOf(table []int32, word uint32) int32 {
	if int(word) < len(table) {
		return table[word]
	}
	return 0
}

// offset returns where in data a slot's values start.
func (h *history[T]) offset(table []int32, slot uint32) int32 {
	return pageOf(table, slot>>6) + int32(slot&63)*int32(h.stride)
}

func (h *history[T]) at(tick, slot uint32) []T {
	return h.data[h.offset(h.table(tick), slot):][:h.stride]
}

// openTable gives the current tick a table of its own, with room for a page.
func (h *history[T]) openTable(word uint32) {
	if !h.open {
		h.editing = (h.editing + 1) % len(h.edits)
		e := &h.edits[h.editing]
		h.recycle(e)
		e.tick, h.held = h.tick, min(h.held+1, len(h.edits))
		h.before, h.now, h.open = h.now, append(e.table[:0], h.now...), true
	}
	lengthen(&h.now, int(word)+1)
	h.edits[h.editing].table, h.byTick[h.index] = h.now, h.now
}

// writable is offset for the current tick, for values about to be written. It may move data. It usually writes no pointer,
// which would cost a write barrier for each page while the collector runs, and makes few calls, which are dear in WebAssembly.
func (h *history[T]) writable(slot uint32) int32 {
	word, within := slot>>6, int32(slot&63)*int32(h.stride)
	if !h.open || int(word) >= len(h.now) {
		h.openTable(word)
	}
	size, old := 64*h.stride, h.now[word]
	if old != pageOf(h.before, word) {
		return old + within
	}
	if last := len(h.free) - 1; last >= 0 {
		h.now[word] = h.free[last]
		h.free = h.free[:last]
		copy(h.data[h.now[word]:], h.data[old:][:size])
	} else {
		h.now[word] = int32(len(h.data))
		h.data = append(h.data, h.data[old:][:size]...)
	}
	if e := &h.edits[h.editing]; old != 0 {
		if len(e.replaced) == cap(e.replaced) {
			e.replaced = roomy(e.replaced, 1, cap(h.now))
		}
		e.replaced = append(e.replaced, old)
	}
	return h.now[word] + within
}

// Past is the recent history of every lane: the server's own, or what a client has been told.
type Past struct {
	tick   uint32
	length uint32
	cells  []*history[uint32] // by lane; nil for a value lane
	values []*history[string] // by lane; nil for the others
}

func newPast(s *Schema, tickRate int) Past {
	p := Past{length: historyLength(tickRate), cells: make([]*history[uint32], len(s.Lanes)), values: make([]*history[string], len(s.Lanes))}
	for i, lane := range s.Lanes {
		if lane.IsValue {
			p.values[i] = newHistory[string](1, p.length)
		} else {
			p.cells[i] = newHistory[uint32](len(lane.cells), p.length)
		}
	}
	return p
}

func (p *Past) advance(tick uint32) {
	p.tick = tick
	for i, cells := range p.cells {
		if cells != nil {
			cells.advance(tick)
		} else {
			p.values[i].advance(tick)
		}
	}
}

func (p *Past) release(needed uint32) {
	for i, cells := range p.cells {
		if cells != nil {
			cells.release(needed)
		} else {
			p.values[i].release(needed)
		}
	}
}

// Tick returns the newest tick.
func (p *Past) Tick() uint32 { return p.tick }

// Length returns how many ticks are kept, the newest included.
func (p *Past) Length() uint32 { return p.length }

// Cells returns a slot's cells at a kept tick. They are valid until the next tick or packet, and must not be written.
func (p *Past) Cells(lane *Lane, tick, slot uint32) []uint32 {
	return p.cells[lane.Index].at(tick, slot)
}

// Column is Cells for many slots: it returns all of a lane's cells, and where each slot's start in them.
func (p *Past) Column(lane *Lane, tick uint32) Column {
	h := p.cells[lane.Index]
	return Column{h.data, h.table(tick), int32(h.stride)}
}

// Column is one lane's cells at one tick.
type Column struct {
	Cells  []uint32
	table  []int32
	stride int32
}

// Offset returns the index in Cells of a slot's first cell.
func (c *Column) Offset(slot uint32) int32 { return pageOf(c.table, slot>>6) + int32(slot&63)*c.stride }

// Value returns the bytes of a slot's value at a kept tick.
func (p *Past) Value(lane *Lane, tick, slot uint32) string {
	return p.values[lane.Index].at(tick, slot)[0]
}
