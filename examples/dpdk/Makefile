# The cuFFT callback example beside all of DPDK, whose drivers register themselves from constructors
# and so need --whole-archive. cuFFT is named by -l: after -lcudart. Build it with `cuweld make`.
OBJECTS = ../cufft-callback/main.o ../cufft-callback/callbacks.o

app: $(OBJECTS)
	$(CXX) $(OBJECTS) $(shell pkg-config --static --libs libdpdk) -lcudart -l:libcufft_static.a -o $@

$(OBJECTS):
	$(MAKE) -C $(@D) $(@F)
