package engine

// InServer is for the tests of package engine_test, which can import real servers.
var InServer = inServer
