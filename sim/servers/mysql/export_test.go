package mysql

var NewFilter = mariaDB.NewFilter
