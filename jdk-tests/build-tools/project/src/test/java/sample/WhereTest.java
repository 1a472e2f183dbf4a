package sample;

import static org.junit.Assert.assertTrue;

import java.lang.management.ManagementFactory;
import org.junit.Test;

/** The build passes the test's role, and what the build tool itself runs on. */
public class WhereTest {
    @Test
    public void runsInAForkAndSaysWhere() {
        assertTrue(ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-Dforked=true"));
        System.out.println(System.getProperty("tool"));
        System.out.println(Where.describe(System.getProperty("role")));
    }
}
