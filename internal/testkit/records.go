package testkit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
)

// Chat returns a stream entry whose id and text are both text.
func Chat(text string, at time.Time) string {
	return fmt.Sprintf(`{"id":%[1]q,"ts":%[2]d,"payload":{"type":"chat","text":%[1]q}}`, text, at.UnixMilli())
}

// TailItem returns a worker invocation that logged one line, and so makes two events.
func TailItem(line string, at time.Time) string {
	return fmt.Sprintf(`{"outcome":"ok","scriptName":"arbe","exceptions":[],"eventTimestamp":%[2]d,`+
		`"logs":[{"message":[%[1]q],"level":"log","timestamp":%[2]d}],`+
		`"event":{"request":{"url":"https://arbe.example/","method":"GET","headers":{"cf-ray":"%[1]x"}}}}`, line, at.UnixMilli())
}

// FlyRecord returns a line of fly logs --json.
func FlyRecord(message string, at time.Time) string {
	return fmt.Sprintf(`{"level":"info","instance":"e286","region":"ams","message":%q,"timestamp":%q}`, message, at.UTC().Format(time.RFC3339Nano))
}

// Indented spreads a JSON value over lines, as wrangler and fly do. Other text is left as it is.
func Indented(value string) string {
	var out bytes.Buffer
	if json.Indent(&out, []byte(value), "", "    ") != nil {
		return value + "\n"
	}
	return out.String() + "\n"
}
