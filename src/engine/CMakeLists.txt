firn_layer(engine PER_ROW USES plan results)
