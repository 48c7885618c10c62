package replication

import "github.com/sightline-engine/sightline/internal/bitio"

// protocolVersion changes with the wire format, which docs/wire.md describes.
const protocolVersion = 1

// The low three bits of a packet's first byte give its kind.
const kindBits = 3

// The kinds of packet from the server.
const (
	packetState = iota
	// packetWelcome is a state packet that also introduces the session. It is used until the client answers.
	packetWelcome
	packetSchema
	packetFragment
	packetGoodbye
)

// The kinds of packet from a client.
const (
	packetPlay = iota
	packetWantSchema
	packetLeave
)

// Flags in the first byte of a state packet. They have fixed places because they are set after it is written.
const (
	flagLast = 1 << (kindBits + iota)
	// flagOwnDeferred says that the budget held back one of the player's own entities, so prediction must not take the
	// frame for the whole truth.
	flagOwnDeferred
)

// echoBits is how much of the number of a client's newest packet is sent back.
const echoBits = 8

// The streams from the server. Large values have their own, so that they delay no RPC.
const (
	callStream = iota
	valueStream
	streamCount
)

// The first byte of a message.
const (
	messageCall = iota
	messageIntroduce
	messageReply
	messageRefusal
	messageValue
	messageForget
)

// pieceHeader is the stream, offset and length before each piece of a stream.
const pieceHeader = 5

// Goodbye returns a packet that ends a client with the given reason, cut to fit.
func Goodbye(reason string) []byte {
	var w bitio.Writer
	w.Put(packetGoodbye, kindBits)
	w.Append([]byte(reason[:min(len(reason), MaxPacket-1)]))
	return w.Bytes()
}
