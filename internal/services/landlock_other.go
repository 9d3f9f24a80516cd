//go:build !linux

package services

func fenceThread(string) error { return nil }
