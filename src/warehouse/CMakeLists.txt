firn_layer(warehouse USES engine)
