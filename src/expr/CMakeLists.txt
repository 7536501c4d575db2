firn_layer(expr PER_ROW USES data)
