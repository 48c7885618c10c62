package replication

import (
	"errors"
	"strconv"
)

// ErrLeft is returned for the packet with which a client says goodbye.
var ErrLeft = errors.New("the player left")

var errMalformedPacket = errors.New("a packet is malformed")

// viewLagCell ends every input: how far the tick that the player was looking at lay before the input's own.
var viewLagCell = cell{width: 16, small: true}

// noInput is what a packet's first input is coded against.
var noInput [maxInputCells + 1]uint32

// ViewLagUnit is the number of parts of a tick in which an input's view lag is counted.
const ViewLagUnit = 64

// InputSink takes the inputs that a client sends: the input's cells, then its view lag. It must not keep or change them.
type InputSink interface {
	Put(tick uint32, cells []uint32)
}

// upstream is what a link has heard from its client.
type upstream struct {
	heard bool
	// heardAt is when the client last acknowledged something new, and packetAt when it last sent anything.
	heardAt, packetAt         uint32
	sequence                  uint16
	requests                  inbox
	requestsToAcknowledge     bool
	wantedChunk, chunksWanted int
	reported                  []uint8 // the counts of mispredictions, by field number
}

// Receive reads a packet from the client. An error means that the client has left or broken the protocol.
func (l *Link) Receive(packet []byte, inputs InputSink) error {
	if len(packet) > MaxPacket {
		return errors.New("a packet is longer than " + strconv.Itoa(MaxPacket) + " bytes")
	}
	r := &l.state.r
	r.Reset(packet)
	switch r.Get(kindBits) {
	case packetPlay:
		l.readPlay(inputs)
	case packetWantSchema:
		// Fetching the schema is progress, but only for as long as the schema lasts.
		if l.wantedChunk = int(r.Get(16)); l.wantedChunk >= l.chunksWanted && l.wantedChunk*schemaChunkSize < len(l.state.schema.wire) {
			l.chunksWanted, l.heardAt = l.wantedChunk+1, l.state.tick
		}
	case packetLeave:
		return ErrLeft
	default:
		r.Fail()
	}
	if r.Failed() {
		return errMalformedPacket
	}
	return nil
}

func (l *Link) readPlay(inputs InputSink) {
	r, s := &l.state.r, l.state
	// A later packet repeats all that an earlier one still had to say. After a long silence the numbers tell nothing.
	sequence, silence := uint16(r.Get(16)), s.tick-l.packetAt
	if l.heard && int16(sequence-l.sequence) <= 0 && silence < 1<<12 {
		return
	}
	l.heard, l.packetAt, l.sequence = true, s.tick, sequence
	l.readAcknowledgements()

	if n := r.Count(1); n > maxInputsPerPacket {
		r.Fail()
	} else if n > 0 {
		tick := uint32(unwrap(r.Get(16), 16, int64(s.tick)))
		input := noInput[:len(s.schema.inputCells)]
		for i := range uint32(n) {
			if r.Bit() {
				getCells(r, s.schema.inputCells, s.input[:], input, true)
				input = s.input[:len(input)]
			}
			if !r.Failed() {
				inputs.Put(tick+i, input)
			}
		}
	}

	l.readMispredictions()
	if r.Bit() {
		offset := unwrap(r.Get(offsetBits), offsetBits, l.requests.received)
		// Requests that wait for their turn hold the sender back, rather than pile up.
		if piece := r.Rest(); offset > l.requests.received {
			r.Fail()
		} else if l.requests.received-l.requests.read <= 2*MaxRequest {
			l.requests.add(offset, piece)
		}
		l.requestsToAcknowledge = true
	}
}

// readAcknowledgements marks the packets that the client has applied. A false claim harms only the client that makes it.
func (l *Link) readAcknowledgements() {
	r, now := &l.state.r, l.state.tick
	n := r.Count(2)
	if n > maxAckedFrames {
		r.Fail()
		return
	}
	tick, i := now-uint32(uint16(now)-uint16(r.Get(16))), len(l.pending)-1
	for k := range n {
		if k > 0 && r.Peek()&1 != 0 { // the code of 0, as nearly always
			r.Skip(1)
			tick--
		} else if k > 0 {
			tick -= r.Golomb(0) + 1
		}
		packets := ^uint64(0)
		if !r.Bit() {
			packets = r.Get(32)
			packets |= uint64(r.Golomb(0)) << 32
		}
		for i >= 0 && l.pending[i].tick > tick {
			i--
		}
		if i < 0 || l.pending[i].tick != tick || l.pending[i].judged || r.Failed() {
			continue
		}
		f := l.pending[i]
		f.missing &^= packets
		if tick > l.newestAcked {
			if tick-l.newestAcked > l.state.length/2 {
				l.congestion.outageEnd = tick
			}
			l.newestAcked, l.heardAt = tick, now
			l.congestion.acknowledged(now, now+1-tick)
		}
	}
}

// IncomingRequest is a request as a client sent it. Nothing but its Request has been checked.
type IncomingRequest struct {
	Request *Request
	// Number is what Reply and Refuse take.
	Number uint32
	Target NetID
	// Args is valid until the next Receive.
	Args []byte
}

// HasRequests reports whether any part of a request waits.
func (l *Link) HasRequests() bool { return l.requests.read != l.requests.received }

// NextRequest takes the oldest request that has arrived whole. Its Request is nil if there is none.
func (l *Link) NextRequest() (IncomingRequest, error) {
	var in IncomingRequest
	message, whole, tooLong := l.requests.take(MaxRequest + 32)
	if tooLong {
		return in, errors.New("a request is longer than " + strconv.Itoa(MaxRequest) + " bytes")
	}
	if !whole {
		return in, nil
	}
	var index uint32
	args, ok := takeNumbers(message, &index, &in.Number, &in.Target.Slot, &in.Target.Generation)
	if !ok || uint64(index) >= uint64(len(l.state.schema.Requests)) {
		return in, errors.New("a request is malformed")
	}
	in.Request, in.Args = l.state.schema.Requests[index], args
	return in, nil
}
