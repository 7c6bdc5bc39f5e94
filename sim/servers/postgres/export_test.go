package postgres

var NewFilter = newFilter
