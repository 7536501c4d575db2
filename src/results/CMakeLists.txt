firn_layer(results PER_ROW USES data)
