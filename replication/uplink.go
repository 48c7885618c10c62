package replication

import (
	"errors"
	"slices"
	"strconv"

	"github.com/sightline-engine/sightline/internal/bitio"
)

// maxQueuedRequests is the most bytes of requests that wait on a client.
const maxQueuedRequests = 1 << 20

// uplink is what a client has to tell the server. Each packet repeats what is not yet acknowledged, so the server
// needs only the newest.
type uplink struct {
	hasNews  bool
	sequence uint16
	requests outbox
	asked    uint32
	reports  mispredictionReports
	w        bitio.Writer
}

// HasNews reports whether anything has arrived, or been asked, since the last Packet.
func (rep *Replica) HasNews() bool { return rep.hasNews }

// Sequence returns the number of the last Packet.
func (rep *Replica) Sequence() uint16 { return rep.sequence }

// Ask queues a request, and returns the number that its answer will carry.
func (rep *Replica) Ask(request *Request, target NetID, args []byte) (uint32, error) {
	if len(args) > MaxRequest {
		return 0, errors.New("request " + request.Name + " takes more than " + strconv.Itoa(MaxRequest) + " bytes")
	}
	if rep.requests.unacknowledged() > maxQueuedRequests {
		return 0, errors.New("too many requests are waiting to be sent")
	}
	rep.asked++
	rep.hasNews = true
	rep.requests.push(appendNumbers(nil, uint32(request.Index), rep.asked, target.Slot, target.Generation), args)
	return rep.asked, nil
}

func (rep *Replica) requestsArrived(low uint64) {
	if end := unwrap(low, offsetBits, rep.requests.acked); end > rep.requests.acked && end <= rep.requests.end() {
		rep.requests.ack(extent{rep.requests.acked, end})
	}
}

// Leave returns the packet with which a client says goodbye.
func Leave() []byte { return []byte{packetLeave} }

// Packet returns the next packet for the server, or nil if there is none to send yet. It is valid until the next call.
// inputs are for consecutive ticks up to lastInput, each as an InputSink takes it; the oldest are left out if need be.
func (rep *Replica) Packet(inputs [][]uint32, lastInput uint32) []byte {
	w := &rep.w
	w.Truncate(0)
	rep.hasNews = false
	if rep.fetch.wanted {
		w.Put(packetWantSchema|uint64(len(rep.fetch.wire)/schemaChunkSize)<<kindBits, kindBits+16)
		return w.Bytes()
	}
	if !rep.joined {
		return nil
	}
	rep.sequence++
	const leftForRequests = 200
	for inputs = inputs[max(0, len(inputs)-maxInputsPerPacket):]; ; inputs = inputs[len(inputs)/2:] {
		w.Truncate(0)
		w.Put(packetPlay|uint64(rep.sequence)<<kindBits, kindBits+16)
		rep.writeAcknowledgements()
		if rep.writeInputs(inputs, lastInput); w.Len() <= MaxPacket-leftForRequests {
			break
		}
	}
	rep.reports.write(w)
	if q := &rep.requests; w.Bit(q.unacknowledged() > 0) {
		w.Put(uint64(q.acked)&(1<<offsetBits-1), offsetBits)
		w.Append(q.buf[q.acked-q.start:][:min(q.unacknowledged(), MaxPacket-w.Len())])
	}
	return w.Bytes()
}

// writeAcknowledgements lists the frames received since the newest baseline that the server has used, newest first.
func (rep *Replica) writeAcknowledgements() {
	var frames [maxAckedFrames]*receivedFrame
	n := 0
	for tick := rep.tick; tick > rep.baseline && rep.tick-tick < rep.length && n < len(frames); tick-- {
		if frames[n] = rep.frame(tick); frames[n] != nil {
			n++
		}
	}
	w := &rep.w
	w.Golomb(uint32(n), 2)
	w.Put(uint64(uint16(rep.tick)), 16)
	for i, f := range frames[:n] {
		if i > 0 {
			w.Golomb(frames[i-1].tick-f.tick-1, 0)
		}
		if !w.Bit(f.isComplete()) {
			w.Put(f.packets&(1<<32-1), 32)
			w.Golomb(uint32(f.packets>>32), 0)
		}
	}
}

func (rep *Replica) writeInputs(inputs [][]uint32, last uint32) {
	w := &rep.w
	if w.Golomb(uint32(len(inputs)), 1); len(inputs) == 0 {
		return
	}
	w.Put(uint64(uint16(last+1-uint32(len(inputs)))), 16)
	previous := noInput[:len(rep.schema.inputCells)]
	for _, input := range inputs {
		if w.Bit(!slices.Equal(input, previous)) {
			putCells(w, bitio.Code{}, rep.schema.inputCells, input, previous, true)
		}
		previous = input
	}
}
