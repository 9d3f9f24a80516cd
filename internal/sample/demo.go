package sample

// Demo is the history that `rallylog demo` imports.
func Demo() *History {
	h, _ := Generate(1, 400)
	return h
}
