use clkern::ClType;

#[derive(Clone, Copy)]
struct Invalid(bool);

impl ClType for Invalid {
    //~ E0200
    const TYPE: clkern::__private::Type<'static> = u8::TYPE;
}

fn main() {}
