// Package faults tests the built program, on real NATS and ClickHouse, while things break.
// docs/guarantees.md says what the tests show, and how to run their long forms.
package faults
