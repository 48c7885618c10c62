package replication

// streamed holds where an entity's cells lie in a lane's history. older is base if the older frame did not send it.
type streamed struct{ now, base, older int32 }

type sectionDecoder struct {
	streaming, sporadic []uint32
	at                  []streamed
	residuals           []uint32
	codes               []code
	orders              []uint8
}

// readSection applies one lane's deltas, and returns the slots that it changed, in order.
func (rep *Replica) readSection(lane *Lane, f, base, older *receivedFrame) []uint32 {
	r, d := &rep.r, &rep.sections
	aligned := r.Bit()
	if aligned {
		r.Align()
	}
	d.streaming = d.streaming[:0]
	listed := base.lanes[lane.Index]
	for range r.Count(0) {
		skip, take := uint64(r.Golomb(0)), uint64(r.Golomb(4))+1
		if skip+take > uint64(len(listed)) || lane.IsValue {
			r.Fail()
			return nil
		}
		d.streaming, listed = append(d.streaming, listed[skip:skip+take]...), listed[skip+take:]
	}
	if d.sporadic = getSlots(r, d.sporadic[:0]); r.Failed() {
		return nil
	}

	if lane.IsValue {
		h := rep.values[lane.Index]
		for _, slot := range d.sporadic {
			value, i := getValue(r, rep.Past.Value(lane, base.tick, slot)), h.writable(slot)
			h.data[i] = value
			rep.noteValue(lane, slot, true)
		}
	} else {
		rep.readCells(lane, base, older)
	}
	if aligned {
		r.Align()
	}

	slots := f.lanes[lane.Index]
	start, streaming := len(slots), d.streaming
	for _, slot := range d.sporadic {
		for ; len(streaming) > 0 && streaming[0] < slot; streaming = streaming[1:] {
			slots = append(slots, streaming[0])
		}
		slots = append(slots, slot)
	}
	f.lanes[lane.Index] = append(slots, streaming...)
	return f.lanes[lane.Index][start:]
}

// locateStreaming finds the cells of the streaming entities, and makes the current ones writable.
func (d *sectionDecoder) locateStreaming(h *history[uint32], baseTable, olderTable []int32, inOlder []uint32) {
	d.at = reused(d.at, len(d.streaming))
	at, stride, next := d.at, int32(h.stride), 0
	word, pages := ^uint32(0), streamed{}
	for i, slot := range d.streaming {
		if slot>>6 != word {
			word = slot >> 6
			pages = streamed{h.writable(slot &^ 63), pageOf(baseTable, word), pageOf(olderTable, word)}
		}
		for next < len(inOlder) && inOlder[next] < slot {
			next++
		}
		older, within := pages.base, int32(slot&63)*stride
		if next < len(inOlder) && inOlder[next] == slot {
			older = pages.older
			next++
		}
		at[i] = streamed{pages.now + within, pages.base + within, older + within}
	}
}

// addResiduals is the reverse of column.residual, for one cell of each entity.
func addResiduals(data []uint32, entities []streamed, residuals []uint32, stride int, ratio int64, c cell) {
	shift, mask := c.shift(), c.mask()
	for i := range entities {
		at := &entities[i]
		predicted := data[at.base]
		if ratio != 0 {
			predicted = extrapolate(predicted, data[at.older], ratio, shift)
		}
		data[at.now] = (predicted + unzigzag(residuals[i*stride])) & mask
	}
}

func (rep *Replica) readCells(lane *Lane, base, older *receivedFrame) {
	r, d, h := &rep.r, &rep.sections, rep.cells[lane.Index]
	baseTable := h.table(base.tick)
	if len(d.streaming) > 0 {
		var ratio int64
		if older == nil {
			d.locateStreaming(h, baseTable, nil, nil)
		} else {
			d.locateStreaming(h, baseTable, h.table(older.tick), older.lanes[lane.Index])
			ratio = extrapolationRatio(rep.tick, base.tick, older.tick)
		}
		d.codes, d.orders = d.codes[:0], d.orders[:0]
		for i := range lane.cells {
			d.codes = append(d.codes, getCode(r))
			d.orders = append(d.orders, d.codes[i].order())
		}
		d.residuals = reused(d.residuals, len(lane.cells)*len(d.at))
		r.Golombs(d.residuals, d.orders)
		for i, c := range lane.cells {
			addResiduals(h.data[i:], d.at, d.residuals[i:], len(lane.cells), d.codes[i].ratio(ratio), c)
		}
	}
	for _, slot := range d.sporadic {
		now, from := int(h.writable(slot)), int(h.offset(baseTable, slot))
		getCells(r, lane.cells, h.data[now:], h.data[from:], true)
	}
}
