package replication

// writeSchemaChunk answers a client that has asked for the schema, with one chunk in each frame at most.
func (l *Link) writeSchemaChunk(e *Encoder) {
	wire, start := l.state.schema.wire, l.wantedChunk*schemaChunkSize
	if start < len(wire) {
		e.out.Put(packetSchema|uint64(l.wantedChunk)<<kindBits|uint64(len(wire))<<(kindBits+16), kindBits+16+24)
		e.out.Append(wire[start:min(len(wire), start+schemaChunkSize)])
		e.endPacket()
	}
	l.wantedChunk = -1
}

// schemaFetch gathers the server's schema, chunk by chunk, for a client that has none or another.
type schemaFetch struct {
	wanted bool
	wire   []byte
}

func (rep *Replica) readSchemaChunk() error {
	r, fetch := &rep.r, &rep.fetch
	index, size := int(r.Get(16)), int(r.Get(24))
	if !fetch.wanted || index*schemaChunkSize != len(fetch.wire) {
		return nil
	}
	if fetch.wire, rep.hasNews = append(fetch.wire, r.Rest()...), true; size > maxSchemaSize {
		r.Fail()
		return nil
	}
	if len(fetch.wire) < size {
		return nil
	}
	theirs, err := parseSchema(fetch.wire)
	switch *fetch = (schemaFetch{}); {
	case err != nil:
		return err
	case rep.schema != nil:
		return mismatch(rep.schema, theirs)
	}
	rep.schema = theirs
	return nil
}
