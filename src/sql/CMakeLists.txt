firn_layer(sql USES base)
