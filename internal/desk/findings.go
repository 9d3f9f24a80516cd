package desk

import "context"

// defineFindings puts the library's kinds into the findings view.
func (d *Desk) defineFindings(ctx context.Context) error {
	kinds, hasFolder, err := d.Own.Kinds()
	// On an outside server, someone else's kinds stay for a reader who has none.
	if err != nil || !hasFolder && d.store.Shared() {
		return err
	}
	return d.store.DefineFindings(ctx, d.reader, kinds)
}
