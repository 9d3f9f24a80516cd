package queries_test

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"
	"testing"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
)

// The store keeps a record's quotation of its message folded, and SQL unfolds it.
func TestRawIsTheRecordAsItCame(t *testing.T) {
	t.Parallel()
	pieces := []string{"word ", "é", "ÿ", `\`, `\n`, `"`, "\n", "\r", "\t", "\x01", "'", "<", `\0`, "$1"}
	random, h := rand.New(rand.NewPCG(1, 2)), sample.New(1)
	thread := h.Thread("t")
	var want []string
	for range 300 {
		text := "x"
		for range random.IntN(30) {
			text += pieces[random.IntN(len(pieces))]
		}
		thread.Chat("ann", text)
		want = append(want, hex.EncodeToString(bytes.TrimSpace(sample.JSON(thread.Entries[len(thread.Entries)-1]))))
	}
	storetest.New(t).History(h).
		Expect("SELECT lower(hex(raw)) FROM events WHERE source = 'stream'", want...).
		Expect("SELECT lower(hex(raw)) FROM timeline WHERE source = 'stream'", want...).
		Expect("SELECT countIf(position(raw, '\\xFF') > 0) > 30 FROM stored_events", "1")
}
