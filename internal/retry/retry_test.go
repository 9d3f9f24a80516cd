package retry

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestPatienceCountsFromTheLastReset(t *testing.T) {
	errDown := errors.New("down")
	for name, c := range map[string]struct{ patience, renewedFor, atLeast, atMost time.Duration }{
		"never renewed":       {time.Minute, 0, 50 * time.Second, time.Minute},
		"renewed for an hour": {time.Minute, time.Hour, time.Hour + 50*time.Second, time.Hour + time.Minute},
		"without a limit":     {0, 0, 24 * time.Hour, 25 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began, schedule := time.Now(), For(c.patience)
				err := schedule.Do(t.Context(), func() error {
					if time.Since(began) > 24*time.Hour {
						return nil
					}
					if time.Since(began) < c.renewedFor {
						schedule.Reset()
					}
					return errDown
				}, nil)
				if gaveUp := err != nil && err.Error() == errDown.Error(); gaveUp != (c.patience > 0) {
					t.Errorf("ended with %v", err)
				}
				if took := time.Since(began); took < c.atLeast || took > c.atMost {
					t.Errorf("tried for %v, want %v to %v", took, c.atLeast, c.atMost)
				}
			})
		})
	}
}
