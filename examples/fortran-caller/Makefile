# A Fortran program that calls a library of relocatable device code. Build it with `cuweld make`.
FC = gfortran
LIBRARY = ../constant-table/libphysics.a

app: main.f90 $(LIBRARY)
	$(FC) main.f90 $(LIBRARY) $(LDFLAGS) -o $@

$(LIBRARY):
	$(MAKE) -C $(@D) $(@F)
