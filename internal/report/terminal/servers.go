package terminal

// Servers names the servers that ran, with their topology if they had one.
func Servers(releases, topology string) string {
	if topology == "" {
		return releases
	}
	return releases + " (" + topology + ")"
}
