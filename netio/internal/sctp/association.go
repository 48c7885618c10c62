// Package sctp is the passive side of an SCTP association (RFC 9260), cut down
// to one unordered, unreliable WebRTC data channel. It does no I/O and reads no
// clock.
//
// It never resends, and acknowledges the highest sequence number that it has
// seen as if nothing before it were missing. So neither side keeps a lost
// message, and a tick's acknowledgement fits in the packet of its data.
//
// It must run inside DTLS. That authenticates every packet, so the checksum of
// an incoming one is not checked and the state cookie holds no secret.
package sctp

import (
	"fmt"
	"sync"

	"github.com/sightline-engine/sightline/netio"
)

const (
	// receiveWindow never shrinks: a full inbox drops messages instead.
	receiveWindow = 1 << 20
	// maxUnacknowledged keeps our sequence numbers within the 2,000 or more
	// past a hole that peers keep track of.
	maxUnacknowledged = 1024
	// promptAckBytes is about half of the smallest initial congestion window.
	// A peer that has sent this much cannot wait for our next tick.
	promptAckBytes = 2 * netio.MaxMessageSize
	// maxRepliesPerTick bounds the packets that a peer can make us send.
	maxRepliesPerTick = 16
	// heartbeatSize is a nonce and padding, which makes the reply longer than an
	// acknowledgement. The native client tells those by their length.
	heartbeatSize = 8 + 4
)

var errMalformed = fmt.Errorf("%w: malformed SCTP packet", netio.ErrProtocol)

// Handler receives what an [Association] produces. Slices are valid until the
// call returns.
type Handler interface {
	// Transmit sends a packet to the peer.
	Transmit(packet []byte)
	// Deliver hands over a message. It may be longer than
	// [netio.MaxMessageSize], in which case it may also be cut short.
	Deliver(message []byte)
	// Echoed reports the reply to [Association.Heartbeat].
	Echoed(nonce uint64)
}

// Association is one connection's state. It is not safe for concurrent use.
type Association struct {
	handler Handler
	// out is borrowed from begin to transmit.
	out *builder

	ports         uint32 // source and destination, as we write them
	tag, peerTag  uint32
	established   bool
	aborted       bool   // by the peer, who must get no reply (RFC 9260, 9.1)
	sent          uint32 // the last sequence number that we used
	acknowledged  uint32 // the peer's cumulative acknowledgement
	abandoned     uint32 // the peer should not wait for anything up to this
	in            receiver
	ackDue        bool
	ackOverdue    bool
	bytesSinceAck int
	replies       int // since the last Tick
}

// New returns an association that waits for the peer's INIT. The tag, which
// must not be zero, is also the first sequence number.
func New(tag uint32, handler Handler) *Association {
	return &Association{handler: handler, tag: tag, sent: tag - 1, acknowledged: tag - 1, abandoned: tag - 1}
}

// Established reports whether the handshake is complete.
func (a *Association) Established() bool { return a.established }

// Handle processes a packet from the peer. An error ends the association, and
// wraps [netio.ErrPeerClosed] or [netio.ErrProtocol].
func (a *Association) Handle(packet []byte) error {
	if len(packet) < packetHeaderSize+chunkHeaderSize {
		return errMalformed
	}
	if packet[packetHeaderSize] == chunkInit {
		return a.handleInit(packet)
	}
	if a.peerTag == 0 || be.Uint32(packet[4:]) != a.expectedTag(packet) {
		return nil
	}
	var request chunk
	for rest := packet[packetHeaderSize:]; len(rest) > 0; {
		c, next, ok := cutChunk(rest)
		if !ok {
			return errMalformed
		}
		if err := a.handleChunk(c); err != nil {
			return err
		}
		if c.kind == chunkCookieEcho || c.kind == chunkHeartbeat {
			request = c
		}
		rest = next
	}
	a.reply(request)
	return nil
}

// expectedTag is ours, except on the ABORT of a peer that has forgotten the
// association, and so repeats the tag that we sent it (RFC 9260, 8.5.1).
func (a *Association) expectedTag(packet []byte) uint32 {
	if packet[packetHeaderSize] == chunkAbort && packet[packetHeaderSize+1]&flagReflected != 0 {
		return a.peerTag
	}
	return a.tag
}

func (a *Association) handleInit(packet []byte) error {
	c, _, ok := cutChunk(packet[packetHeaderSize:])
	if !ok || len(c.body) < initSize || be.Uint32(c.body) == 0 {
		return errMalformed
	}
	if a.established || a.replies >= maxRepliesPerTick {
		return nil
	}
	a.replies++
	a.ports = uint32(be.Uint16(packet[2:]))<<16 | uint32(be.Uint16(packet))
	a.peerTag = be.Uint32(c.body)
	a.in.reset(be.Uint32(c.body[12:]))

	const oneStreamEachWay = 1<<16 | 1
	a.begin()
	a.out.chunk(chunkInitAck, 0, nil,
		a.tag, receiveWindow, oneStreamEachWay, a.tag,
		paramHeader(paramForwardTSNSupported, 0),
		paramHeader(paramSupportedExtensions, 2), chunkForwardTSN<<24|chunkReconfig<<16,
		paramHeader(paramStateCookie, 4), a.tag)
	a.transmit()
	return nil
}

func (a *Association) handleChunk(c chunk) error {
	switch c.kind {
	case chunkCookieEcho:
		a.established = true
	case chunkAbort:
		a.aborted = true
		return abortError(c.body)
	case chunkShutdown, chunkReconfig: // A reconfig closes the only channel.
		return netio.ErrPeerClosed
	case chunkData:
		return a.handleData(c)
	case chunkSack:
		return a.handleSack(c.body)
	case chunkForwardTSN:
		if len(c.body) < 4 {
			return errMalformed
		}
		a.in.advance(be.Uint32(c.body))
		a.ackDue = true
	case chunkHeartbeatAck:
		if len(c.body) == 4+heartbeatSize {
			a.handler.Echoed(be.Uint64(c.body[4:]))
		}
	}
	return nil
}

// abortError quotes the first cause of an ABORT, unless the peer's user asked for it.
func abortError(causes []byte) error {
	if len(causes) < 4 || be.Uint16(causes) == causeUserAbort {
		return netio.ErrPeerClosed
	}
	return fmt.Errorf("%w: SCTP error %d %.100q", netio.ErrPeerClosed, be.Uint16(causes), causes[4:])
}

func (a *Association) handleData(c chunk) error {
	if len(c.body) <= dataSize || !a.established {
		return errMalformed
	}
	tsn, stream, protocol := be.Uint32(c.body), be.Uint16(c.body[4:]), be.Uint32(c.body[8:])
	payload := c.body[dataSize:]
	a.ackDue = true
	a.bytesSinceAck += len(payload)
	if !a.in.accept(tsn) || stream != 0 || protocol != protocolBinary {
		return nil
	}
	if message := a.in.assemble(tsn, c.flags, payload); message != nil {
		a.handler.Deliver(message)
	}
	return nil
}

func (a *Association) handleSack(body []byte) error {
	if len(body) < sackSize {
		return errMalformed
	}
	cumulative, gaps := be.Uint32(body), int(be.Uint16(body[8:]))
	if len(body) < sackSize+4*gaps {
		return errMalformed
	}
	highest := cumulative
	if gaps > 0 {
		highest += uint32(be.Uint16(body[sackSize+4*gaps-2:]))
	}
	if after(a.acknowledged, cumulative) || after(highest, a.sent) {
		return nil
	}
	a.acknowledged = cumulative
	if after(highest, a.abandoned) {
		a.abandoned = highest
	}
	return nil
}

// reply answers one packet with one packet at most, whatever it holds.
func (a *Association) reply(request chunk) {
	switch {
	case a.replies >= maxRepliesPerTick:
		return
	case request.kind == chunkCookieEcho:
		a.begin()
		a.out.chunk(chunkCookieAck, 0, nil)
	case request.kind == chunkHeartbeat && len(request.body) <= netio.MaxMessageSize:
		a.begin()
		a.out.chunk(chunkHeartbeatAck, 0, request.body)
	case a.bytesSinceAck >= promptAckBytes:
		a.beginWithAck()
	default:
		return
	}
	a.replies++
	a.transmit()
}

// Send transmits a message in one packet. The association must be established.
func (a *Association) Send(message []byte) {
	a.sent++
	if oldest := a.sent - maxUnacknowledged; after(oldest, a.abandoned) {
		a.abandoned = oldest
	}
	// Repeating the acknowledgement is what frees a peer whose congestion
	// window filled while ours were being lost.
	a.beginWithAck()
	if after(a.abandoned, a.acknowledged) {
		a.out.chunk(chunkForwardTSN, 0, nil, a.abandoned)
	}
	a.out.chunk(chunkData, flagUnordered|flagBegin|flagEnd, message, a.sent, 0, protocolBinary)
	a.transmit()
}

// Tick sends an acknowledgement that has found no message to travel with since
// the previous Tick. Call it every 100 ms, for RFC 9260's limit of 200.
func (a *Association) Tick() {
	if a.ackOverdue && a.established {
		a.beginWithAck()
		a.transmit()
	}
	a.ackOverdue, a.replies = a.ackDue, 0
}

// Heartbeat asks the peer to echo nonce.
func (a *Association) Heartbeat(nonce uint64) {
	a.begin()
	a.out.chunk(chunkHeartbeat, 0, nil, paramHeader(paramHeartbeatInfo, heartbeatSize), uint32(nonce>>32), uint32(nonce), 0)
	a.transmit()
}

// Abort tells the peer that the association has ended.
func (a *Association) Abort() {
	if a.peerTag != 0 {
		a.begin()
		a.out.chunk(chunkAbort, 0, nil, paramHeader(causeUserAbort, 0))
		a.transmit()
	}
}

// builders lets a tick write all its packets in memory that is still in the cache.
var builders = sync.Pool{New: func() any { return new(builder) }}

func (a *Association) begin() {
	a.out = builders.Get().(*builder)
	a.out.begin(a.ports, a.peerTag)
}

func (a *Association) beginWithAck() {
	a.begin()
	a.out.chunk(chunkSack, 0, nil, a.in.highest, receiveWindow, 0)
	a.ackDue, a.ackOverdue, a.bytesSinceAck = false, false, 0
}

func (a *Association) transmit() {
	out := a.out
	if a.out = nil; !a.aborted {
		a.handler.Transmit(out.finish())
	}
	builders.Put(out)
}
